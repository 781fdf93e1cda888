import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { release } from 'node:os'
import path from 'node:path'
import Sqlite from 'better-sqlite3'
import { nameFor } from '../../src/main/changes/snapshots/object-store.ts'
import { startApp } from '../app.ts'

/** Where the fixtures say that their files were. */
export const ROOT = '/nonexistent'

/** All that a window is shown of a home's database. */
export async function shownBy({ app, call, watchThread }) {
  const { projects, threads, permissions } = app.state
  const pages = []
  for (const { id: threadId } of threads) {
    const { changesVersion: _version, steps: _steps, ...state } = (await watchThread(threadId)).view.state
    pages.push({ ...state, steps: await call('context/steps', { threadId, before: null }) })
  }
  return { projects, threads, permissions, pages, drafts: await call('draft/list') }
}

function replaceIn(db, from, to) {
  const tables = db.prepare("SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
  for (const table of tables.pluck().all()) {
    for (const { name: column } of db.pragma(`table_info(${String(table)})`)) {
      const sql = `UPDATE ${String(table)} SET "${column}" = replace("${column}", @from, @to) WHERE instr("${column}", @from)`
      db.prepare(sql).run({ from, to })
    }
  }
}

/** Makes the home folder in `root`, which a version of format 2 wrote in `from`, as if that had written it in `to`. */
export function moveHome(root, from, to) {
  const db = new Sqlite(path.join(root, 'home/.warrant/warrant.db'))
  const folders = db.prepare('SELECT DISTINCT cwd FROM threads').pluck().all()
  replaceIn(db, from, to)
  db.close()
  // Snapshots, a worktree's refs and their seals are named after the folder.
  const namesOf = (folder) =>
    [folder, ...['base', 'work'].map((ref) => `refs/warrant/${nameFor(folder)}/${ref}`)].map(nameFor)
  const [before, after] = [from, to].map((place) => folders.flatMap((each) => namesOf(each.replace(from, place))))
  for (const { parentPath, name } of readdirSync(root, { recursive: true, withFileTypes: true }).toReversed()) {
    const file = path.join(parentPath, name)
    if (before.includes(name)) renameSync(file, path.join(parentPath, after[before.indexOf(name)]))
    else if (/worktrees\/.*\/(\.git|gitdir)$/.test(file))
      writeFileSync(file, readFileSync(file, 'utf8').replace(from, to))
  }
}

/** Keeps a scratch home's database, whose engine has been closed, as the fixture of its format. */
export async function keep(files) {
  const db = new Sqlite(files.at('~/.warrant/warrant.db'))
  const name = path.join(import.meta.dirname, String(db.pragma('user_version', { simple: true })))
  replaceIn(db, files.root, ROOT)
  // The request's environment names the machine's kernel.
  db.prepare("UPDATE history SET entry = replace(entry, ?, '6.1')").run(release())
  if (db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'search'").get())
    db.exec(
      "INSERT INTO search (search) VALUES ('delete-all'); INSERT INTO search (rowid, gist) SELECT position, gist FROM item_texts",
    )
  db.pragma('page_size = 512')
  db.prepare('VACUUM INTO ?').run(`${name}.db`)
  db.close()
  writeFileSync(`${name}.json`, JSON.stringify(await shownBy(await startApp(files))))
}
