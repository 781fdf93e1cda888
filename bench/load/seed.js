import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { root } from '../../e2e/fixture/binaries.ts'
import { connect } from './client.js'
import { seeded, times } from './figures.js'

export const RARE_WORD = 'quetzalcoatl'
const ITEMS_A_TURN = 10
const BATCH = 20_000

/** Real prose and code, since a trigram index is as slow as the text's trigrams are common. */
const LINES = globSync(['docs/*.md', 'src/main/**/*.ts'], { cwd: root })
  .toSorted()
  .flatMap((file) => readFileSync(join(root, file), 'utf8').split('\n'))
  .map((line) => line.trim().slice(0, 120))
  .filter((line) => line.length > 20)

/** Runs one real turn in each of some new projects, and returns their threads, which later rows are copied from. */
export async function runFirstTurns(app, projects) {
  const model = await app.model((reply, { outputs }) => (outputs.length > 0 ? reply.say('Done.') : reply.exec('true')))
  app.configure(model.url)
  await app.host.serve(app.env)
  const client = await connect(app.host.address)
  const threads = []
  for (const folder of times(projects, (number) => app.folder(`project-${number}`, { 'README.md': 'A project.\n' }))) {
    const { id } = await client.openFolder(folder)
    await client.call('turn/start', { threadId: id, text: 'First' })
    threads.push(await client.ended(id))
    await client.call('thread/update', { threadId: id, unread: false })
  }
  client.close()
  await app.host.quit()
  return threads
}

/** Writes threads straight into a stopped engine's database. Each is `{ like, title, items, updatedAt }`. Returns how many items there are. */
export function seed(app, threads) {
  const db = new Sqlite(join(app.env.WARRANT_HOME, 'warrant.db'))
  db.exec('PRAGMA synchronous = OFF; PRAGMA cache_size = -500000')
  const inserter = (table, row) => {
    const columns = Object.keys(row)
    return db.prepare(`INSERT INTO ${table} (${columns.join()}) VALUES (${columns.map((name) => `@${name}`).join()})`)
  }
  db.exec(`INSERT INTO search (search, rank) VALUES ('hashsize', ${16 * 2 ** 20})`)
  const threadRow = db.prepare('SELECT * FROM threads WHERE id = ?')
  const turn = db.prepare('SELECT * FROM turns').get()
  const command = JSON.parse(db.prepare(`SELECT body FROM items WHERE body ->> 'command' = 'true'`).pluck().get())
  const [addThread, addTurn] = [inserter('threads', threadRow.get(turn.thread_id)), inserter('turns', turn)]
  // Many rows a statement, because the index is flushed after each.
  const addItems = db.prepare(`INSERT INTO items (id, thread_id, turn_id, status, body)
    SELECT value ->> 0, value ->> 1, value ->> 2, 'completed', value ->> 3 FROM jsonb_each(?)`)

  const random = seeded(1)
  const lines = (count) => times(count, () => LINES[Math.floor(random() * LINES.length)]).join('\n')
  let written = 0
  function bodyOf(index, { title, items }) {
    if (written++ === 0) return { type: 'user_message', text: `Who was ${RARE_WORD}?` }
    if (index === items - 1) return { type: 'agent_message', text: `The end of ${title}.` }
    if (index % ITEMS_A_TURN === 0) return { type: 'user_message', text: lines(1) }
    return index % 2 === 1
      ? { type: 'agent_message', text: lines(2) }
      : { ...command, command: `npm run task-${index % 100}`, output: lines(3) }
  }

  // In order, so that their indexes are only appended to.
  let ids = 0
  const newId = () => `${++ids}`.padStart(36, '0')
  const batch = []
  const flush = () => addItems.run(JSON.stringify(batch.splice(0)))
  db.transaction(() => {
    for (const thread of threads) {
      const [id, { like, title, items, updatedAt }] = [newId(), thread]
      addThread.run({ ...threadRow.get(like.id), id, title, updated_at: updatedAt })
      let turnId
      for (let index = 0; index < items; index++) {
        if (index % ITEMS_A_TURN === 0) addTurn.run({ ...turn, id: (turnId = newId()), thread_id: id })
        if (batch.push([newId(), id, turnId, JSON.stringify(bodyOf(index, thread))]) === BATCH) flush()
      }
    }
  })()
  flush()
  const stored = Number(db.prepare('SELECT count(*) FROM items').pluck().get())
  db.close()
  return stored
}
