import fs from 'node:fs'
import Sqlite from 'better-sqlite3'
import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { migrations } from './migrations.ts'
import { openStore } from './store.ts'

/** Each thread's word is three letters of its own script, so that a trigram of the search index gives it away too. */
const WORDS = { kept: 'βγδ', doomed: 'жзи', earlier: 'ბგდ' }

/** As format 2 left it: threads whose rows share pages, one of them deleted. */
function olderHome(padding = 0) {
  const warrantHome = new WarrantHome(scratch().env)
  const db = new Sqlite(warrantHome.file('warrant.db'))
  db.exec(`PRAGMA synchronous = OFF; ${migrations.slice(0, 2).join(';')}; PRAGMA user_version = 2; BEGIN`)
  db.prepare(`INSERT INTO projects VALUES ('p', '/p', 'p', 'auto', 0, 'null', zeroblob(${padding}))`).run()
  for (const [id, word] of Object.entries(WORDS)) {
    db.exec(`INSERT INTO threads (id, project_id, title, cwd, mode, state, progress, updated_at, model, usage, context,
      spending_limit, checks, receipt) VALUES ('${id}', 'p', '${word}', '', '', '', '', 0, '', '', '', '', '', '');
      INSERT INTO turns VALUES ('${id}', '${id}', '', '', '', '', '', 0, 0, '', 'null', '', '')`)
    if (id !== 'earlier') db.exec(`INSERT INTO runs VALUES ('${id}', '${word}')`)
  }
  const item = db.prepare("INSERT INTO items VALUES (NULL, ?, ?, ?, NULL, 'completed', json_object('text', ?))")
  const entry = db.prepare('INSERT INTO history VALUES (NULL, ?, ?, ?, NULL, ?)')
  for (let n = 0; n < 450; n++) {
    const [id, word] = Object.entries(WORDS)[n % 3]
    item.run(`i${n}`, id, id, `${word} `.repeat(1 + ((n * 37) % 90)))
    entry.run(id, id, n, `${word} `.repeat(1 + ((n * n) % 900)))
  }
  for (const table of ['items', 'history', 'turns']) db.exec(`DELETE FROM ${table} WHERE thread_id = 'earlier'`)
  db.exec("DELETE FROM threads WHERE id = 'earlier'; COMMIT").close()
  const files = () => fs.readdirSync(warrantHome.root).filter((name) => name.startsWith('warrant.db'))
  // The index stores a term without the bytes that it shares with the one before.
  const holding = (word) => files().filter((name) => fs.readFileSync(warrantHome.file(name)).includes(word.slice(1)))
  return { warrantHome, holding, size: () => fs.statSync(warrantHome.file('warrant.db')).size }
}

async function erase({ erasures }) {
  erasures.add('doomed')
  await erasures.deleteRows('doomed')
  await erasures.scrub()
}

test('a deleted thread is erased from an older database, its log, its search index and its backup, which keep the rest', async () => {
  const { warrantHome, holding, size } = olderHome()
  const store = openStore(warrantHome)
  const before = size()
  expect(holding(WORDS.doomed)).toEqual(['warrant.db', expect.stringMatching(/backup$/)])
  await erase(store)
  expect([holding(WORDS.doomed), holding(WORDS.earlier), store.erasures.pending()]).toEqual([[], [], []])
  expect([holding(WORDS.kept).length, store.search.items([WORDS.kept], 1).length]).toEqual([2, 1])
  expect(size()).toBeLessThan(before * 0.8)
  store.close()
})

test('a large database gives the room back at once, and is rewritten when Warrant quits', async () => {
  const { warrantHome, holding, size } = olderHome(17e6)
  const store = openStore(warrantHome)
  const before = size()
  await erase(store)
  expect([before - size() > 300_000, store.erasures.pending().includes('doomed')]).toEqual([true, true])
  store.close()
  expect(holding(WORDS.doomed)).toEqual([])
})
