import type { Mode } from '../../shared/access.ts'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import { modeIn } from '../access/lineage.ts'
import type { Permissions } from '../access/permissions.ts'
import type { Store } from '../store/store.ts'
import type { Feed } from './feed.ts'
import type { ThreadRuntime } from './runtime.ts'

interface Needs {
  store: Store
  feed: Feed
  permissions: Permissions
}

type Runtimes = ReadonlyMap<ThreadId, ThreadRuntime>
type Changes = Partial<Pick<Thread, 'mode' | 'planning'>>

/** Commands outside the sandbox cannot go on after such a change. */
const confines = (was: Mode, mode: Mode): boolean => mode !== was && (was === 'full-access' || mode === 'read-only')

/** The running commands, of the thread and its children, that `setMode` would end. */
export async function endedByMode(
  { store, permissions }: Needs,
  runtimes: Runtimes,
  id: ThreadId,
  changes: Changes,
): Promise<string[]> {
  const head = store.threads.get(id)
  const mode = modeIn([{ ...head, ...changes }])
  if (!confines(permissions.modeOf(head), mode)) return []
  const ended: string[] = []
  for (const thread of store.threads.familyOf(head)) {
    const reading = permissions.grantsOf(thread).map((grant) => ({ ...grant, access: 'read' as const }))
    for (const commands of runtimes.get(thread.id)?.allCommands ?? []) {
      if (!(await commands.stillRunning())) continue
      const all = mode === 'read-only' && (await commands.threadSandbox.exceeds(reading))
      ended.push(...commands.live.filter(({ facts }) => all || !facts.policy).map(({ facts }) => facts.text))
    }
  }
  return ended
}

/** Holds at once, for the thread's children too. */
export async function setMode(
  { store, feed, permissions }: Needs,
  runtimes: Runtimes,
  id: ThreadId,
  changes: Changes,
): Promise<void> {
  const before = store.threads.get(id)
  if (before.parent) throw new Refusal('A child agent has its parent’s mode. Change it there.')
  const confined = confines(permissions.modeOf(before), permissions.modeOf(feed.updateThread(id, changes)))
  const enforce = async (thread: Thread): Promise<void> => {
    if (thread.parent) feed.updateThread(thread.id, { mode: permissions.modeOf(thread) })
    const all = runtimes.get(thread.id)?.allCommands ?? []
    const outside = confined ? all.flatMap(({ live }) => live).filter(({ facts }) => !facts.policy) : []
    await Promise.all([
      ...all.map((commands) => commands.enforceGrants()),
      ...outside.map((command) => command.kill('revoked')),
    ])
  }
  await Promise.all(store.threads.familyOf(store.threads.get(id)).map(enforce))
}
