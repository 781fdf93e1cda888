import * as z from 'zod'
import { AllowedTool, Rule, Unprotected, Grant, AllowedHost } from '../../shared/access.ts'
import type { ProjectId, ThreadId } from '../../shared/ids.ts'
import type { Cell, Database } from './database.ts'
import { table } from './table.ts'

const Consent = z.object({ digest: z.string(), given: z.boolean(), content: z.string() })
export type Consent = z.infer<typeof Consent>

type Held = { id: string; projectId: ProjectId; threadId: ThreadId | null }

/** Grants, rules, hosts and tools are kept alike. Saving one replaces any other with the same holder and `identity`. */
function heldTable<Column extends string, Entry extends Held & Record<Column, Cell>>(
  db: Database,
  name: string,
  schema: z.ZodObject & z.ZodType<Entry>,
  identity: Column[],
) {
  const rows = table(db, name, schema, { gitFolder: 'gitFolder' })
  const same = ['project_id = ? AND thread_id IS ?', ...identity.map((column) => `${column} = ?`)].join(' AND ')
  return {
    all: (): Entry[] => rows.all('true ORDER BY rowid'),
    remove: (id: Entry['id']): void => rows.remove('id = ?', id),

    heldBy: (projectId: ProjectId, threadId: ThreadId): Entry[] =>
      rows.all('project_id = ? AND (thread_id IS NULL OR thread_id = ?)', projectId, threadId),

    save: (entry: Entry): void =>
      db.transaction(() => {
        rows.remove(same, entry.projectId, entry.threadId, ...identity.map((column) => entry[column]))
        rows.add(entry)
      }),
  }
}

export function permissionTables(db: Database) {
  const consents = table(db, 'consents', Consent)
  const about = 'project_id = ? AND subject = ?'
  return {
    grants: heldTable(db, 'grants', Grant, ['path']),
    rules: heldTable(db, 'rules', Rule, ['effect', 'prefix']),
    hosts: heldTable(db, 'hosts', AllowedHost, ['host', 'port', 'reach']),
    tools: heldTable(db, 'tools', AllowedTool, ['server', 'tool']),
    unprotected: heldTable(db, 'unprotected', Unprotected, ['path']),
    /** The user's last answer about something that a project ships, with the content that it was about. */
    consents: {
      get: (projectId: ProjectId, subject: string) => consents.first(about, projectId, subject),
      save: (id: ProjectId, subject: string, consent: Consent) => consents.put(consent, { project_id: id, subject }),
      remove: (projectId: ProjectId, subject: string) => consents.remove(about, projectId, subject),
    },
  }
}
