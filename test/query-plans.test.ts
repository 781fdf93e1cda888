import Sqlite from 'better-sqlite3'
import { expect, test, vi } from 'vitest'
import { openProject } from './app.ts'

/** These grow with the history, so none may be read whole. */
const GROWING = /^SCAN (threads|turns|items|history|steps|edits|runs|checkpoints)\b/

test('starting, working, opening and undoing read no table whole that grows with the history', async () => {
  const prepare = vi.spyOn(Sqlite.prototype, 'prepare')
  const { turn, call, thread, files } = await openProject()
  const { id: turnId } = await turn(['echo more >> README.md', (reply) => reply.patch('*** Add File: a.txt\n+a')])
  await call('thread/items', { threadId: thread.id, before: Number.MAX_SAFE_INTEGER })
  await call('thread/list', { after: thread.id })
  await call('undo/preview', { turnId, action: 'undo', picked: [] })
  await call('thread/archive', { threadId: thread.id })
  const asked = new Set(prepare.mock.calls.map(([sql]) => sql).filter((sql) => /^(SELECT|UPDATE|DELETE)/.test(sql)))

  const db = new Sqlite(files.at('~/.warrant/warrant.db'))
  const partial = db.prepare(`SELECT name FROM sqlite_schema WHERE type = 'index' AND sql LIKE '%WHERE%'`).pluck().all()
  const scans = [...asked].flatMap((sql) =>
    db
      .prepare(`EXPLAIN QUERY PLAN ${sql}`)
      .all(sql.match(/\?/g) ?? [])
      .filter(({ detail }) => GROWING.test(detail) && !partial.includes(detail.split(' ').at(-1)))
      .map(({ detail }) => `${detail}: ${sql}`),
  )
  db.close()
  expect(asked.size).toBeGreaterThan(30)
  expect(scans).toEqual([])
})
