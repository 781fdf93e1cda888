import { UsageError } from '../../shared/errors.ts'
import { DEFAULT_CHECKS, type CheckSettings } from '../../shared/evidence.ts'
import { ThreadId, type TurnId } from '../../shared/ids.ts'
import type { Item } from '../../shared/items.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { Client } from './client.ts'
import type { SettingsFlags } from './settings-flags.ts'

export interface ThreadOptions extends SettingsFlags {
  cd?: string
  addDir?: string[]
  check?: string[]
  /** False with `--no-checks`. */
  checks?: boolean
  worktree?: boolean
  ephemeral?: boolean
}

/** `name` is an id as it was typed, or true for the folder's latest thread. */
export async function findThread(client: Client, name: string | true, folder = '.', toUndo = false): Promise<ThreadId> {
  if (name === true) return (await client.call('headless/latestThread', { folder, toUndo })).id
  const threadId = ThreadId.safeParse(name).data
  if (!threadId) throw new UsageError(`${name} is not a thread's id. Give the id that exec printed, or --last.`)
  return (await client.call('thread/read', { threadId })).id
}

function checksOf({ check, checks }: ThreadOptions): CheckSettings | undefined {
  if (checks === false) return { ...DEFAULT_CHECKS, off: true }
  return check && { ...DEFAULT_CHECKS, commands: check }
}

/** Grants the folders for this run, and makes a thread unless there is one to resume. */
export async function openThread(client: Client, resume: string | true | undefined, options: ThreadOptions) {
  const opened = await client.call('headless/openThread', {
    resume: resume ? await findThread(client, resume, options.cd) : undefined,
    // A thread that is named goes on where it was, and the latest goes on here.
    folder: options.cd ?? (resume === true ? '.' : undefined),
    otherFolders: options.addDir ?? [],
    ephemeral: options.ephemeral,
    checks: checksOf(options),
    worktree: options.worktree ?? false,
  })
  for (const note of opened.notes) console.error(`note: ${note}`)
  return opened
}

interface TurnListeners {
  /** By now the thread has its worktree. */
  onStart?: (thread: Thread) => void
  onItem?: (item: Item) => void
  onChecks?: () => void
}

/** Follows the next turn that starts in the thread. */
export async function followTurn(client: Client, thread: Thread, { onStart, onItem, onChecks }: TurnListeners = {}) {
  const { promise: ended, resolve: end } = Promise.withResolvers<Turn>()
  let latest = thread
  let turnId: TurnId | undefined
  await client.follow(thread.id, (event) => {
    if (!turnId) {
      if (event.type === 'thread/changed') latest = event.thread
      if (event.type !== 'turn/changed' || event.turn.status !== 'running') return
      turnId = event.turn.id
      onStart?.(latest)
    } else if (event.type === 'item/changed') onItem?.(event.item)
    else if (event.type === 'checks/changed') onChecks?.()
    else if (event.type === 'turn/changed' && event.turn.id === turnId && event.turn.status !== 'running')
      end(event.turn)
  })
  return { ended }
}
