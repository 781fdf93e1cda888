import type { CheckSettings } from '../../shared/evidence.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Store } from '../store/store.ts'
import type { Check } from '../workspace/tracking/witness.ts'

/** A thread's own checks run in its folder, and the project's at the top. One that only plans or explores has none. */
export function checksOf(store: Store, thread: Thread): CheckSettings & { checks: Check[] } {
  const looksOnly = thread.planning || thread.parent?.role === 'explorer'
  const settings = (!looksOnly && (thread.checks ?? store.projects.get(thread.projectId).checks)) || {
    commands: [],
    commit: false,
  }
  const cwd = thread.checks ? thread.cwd : store.threads.rootOf(thread)
  return { ...settings, checks: settings.commands.map((command) => ({ command, cwd })) }
}
