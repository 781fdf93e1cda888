import type { ListedThread } from '../../shared/headless-methods.ts'
import { withClient } from './client.ts'
import { worktreeOf } from './json-output.ts'
import { printable } from './text-output.ts'

export interface ListOptions {
  cd?: string
  archived?: boolean
  json?: boolean
  limit: number
}

// This is a public format. Add to it; never rename or remove.
const recordOf = ({ project, thread }: ListedThread) => ({
  id: thread.id,
  title: thread.title,
  state: thread.state,
  verdict: thread.receipt?.verdict ?? null,
  project: project.path,
  cwd: thread.cwd,
  worktree: worktreeOf(thread.worktree),
  updated_at: new Date(thread.updatedAt).toISOString(),
})

/** Swedish writes local times as ISO 8601 does. */
const timeOf = (at: number): string => new Date(at).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' })

function table(listed: ListedThread[]): string {
  const head = ['THREAD', 'UPDATED', 'STATE', 'VERDICT', 'PROJECT', 'TITLE']
  const rows = listed.map(({ project, thread: { id, updatedAt, state, receipt, title, worktree } }) => {
    const name = worktree ? `${title} [${worktree.branch}]` : title
    const cells = [id, timeOf(updatedAt), state, receipt?.verdict ?? '-', project.name, name]
    return cells.map((cell) => printable(cell.replace(/\s+/g, ' ')))
  })
  const widths = head.map((name, n) => rows.reduce((most, row) => Math.max(most, row[n]?.length ?? 0), name.length))
  const padded = (row: string[]): string => row.map((cell, n) => cell.padEnd(widths[n] ?? 0)).join('  ')
  return [head, ...rows].map((row) => padded(row).trimEnd()).join('\n')
}

export async function listThreads({ cd: folder, archived = false, limit, json }: ListOptions): Promise<number> {
  const { threads, hasOlder, root } = await withClient({}, (client) =>
    client.call('headless/listThreads', { folder, archived, limit }),
  )
  const where = root ? `in ${printable(root)} ` : ''
  if (json) for (const each of threads) console.log(JSON.stringify(recordOf(each)))
  else if (threads.length > 0) console.log(table(threads))
  else if (archived) console.error('No thread is archived.')
  else console.error(`There is no thread ${where}yet. Start one with warrant exec, or in the window.`)
  if (hasOlder) console.error('There are older threads. Raise --limit to list them.')
  return 0
}
