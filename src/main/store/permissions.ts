import * as z from 'zod'
import { AllowedHost, AllowedTool, Grant, Rule, Unprotected } from '../../shared/access.ts'
import type { ProjectId, ThreadId } from '../../shared/ids.ts'
import { flag, type Database } from './database.ts'

type Held = { id: string; projectId: ProjectId; threadId: ThreadId | null }

/** Grants, rules, hosts and tools are kept alike. Saving one replaces any other with the same holder and `identity`. */
function heldTable<Column extends string, Entry extends Held & Record<Column, string | number | null>>(
  db: Database,
  table: string,
  schema: z.ZodType<Entry>,
  identity: Column[],
  rest: Column[] = [],
) {
  const select = `SELECT *, project_id AS projectId, thread_id AS threadId FROM ${table}`
  const columns = [...identity, ...rest]
  const same = identity.map((column) => `${column} = ?`).join(' AND ')
  return {
    all: (): Entry[] => db.all(schema, `${select} ORDER BY rowid`),

    heldBy: (projectId: ProjectId, threadId: ThreadId): Entry[] =>
      db.all(schema, `${select} WHERE project_id = ? AND (thread_id IS NULL OR thread_id = ?)`, projectId, threadId),

    save: (entry: Entry): void =>
      db.transaction(() => {
        const holder = [entry.projectId, entry.threadId]
        const values = (names: Column[]) => names.map((column) => entry[column])
        db.run(
          `DELETE FROM ${table} WHERE project_id = ? AND thread_id IS ? AND ${same}`,
          ...holder,
          ...values(identity),
        )
        const sql = `INSERT INTO ${table} (id, project_id, thread_id, ${columns.join()}) VALUES (?, ?, ?${', ?'.repeat(columns.length)})`
        db.run(sql, entry.id, ...holder, ...values(columns))
      }),

    remove: (id: Entry['id']): void => void db.run(`DELETE FROM ${table} WHERE id = ?`, id),
  }
}

export const grantTable = (db: Database) => heldTable(db, 'grants', Grant, ['path'], ['access', 'gitFolder'])
export const ruleTable = (db: Database) => heldTable(db, 'rules', Rule, ['effect', 'prefix'])
export const hostTable = (db: Database) => heldTable(db, 'hosts', AllowedHost, ['host', 'port', 'reach'])
export const toolTable = (db: Database) => heldTable(db, 'tools', AllowedTool, ['server', 'tool'], ['identity'])
export const unprotectedTable = (db: Database) => heldTable(db, 'unprotected', Unprotected, ['path'])

const Consent = z.object({ digest: z.string(), given: flag, content: z.string() })
export type Consent = z.infer<typeof Consent>

/** The user's last answer about something that a project ships, with the content that it was about. */
export function consentTable(db: Database) {
  return {
    get: (projectId: ProjectId, subject: string): Consent | undefined =>
      db.first(Consent, 'SELECT * FROM consents WHERE project_id = ? AND subject = ?', projectId, subject),

    save(projectId: ProjectId, subject: string, { digest, given, content }: Consent): void {
      db.run(
        'INSERT OR REPLACE INTO consents VALUES (?, ?, ?, ?, ?)',
        projectId,
        subject,
        digest,
        Number(given),
        content,
      )
    },

    remove: (projectId: ProjectId, subject: string): void =>
      void db.run('DELETE FROM consents WHERE project_id = ? AND subject = ?', projectId, subject),
  }
}
