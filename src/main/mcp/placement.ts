import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { ConfinedProgram, ProgramOrder } from '../sandbox/confined-programs.ts'
import type { McpOptions } from './definitions.ts'
import { programOf, variablesOf, type Program, type Starting } from './launch.ts'

/** A server's program, ready to start. `confined` is null outside the sandbox. */
export interface Placed {
  program: Program
  confined: ConfinedProgram | null
  /** Call once it has ended. */
  release: () => void
}

export const hasFullAccess = ({ permissions, store }: McpOptions, threadId: ThreadId): boolean =>
  permissions.modeOf(store.threads.get(threadId)) === 'full-access'

/** The user's own program runs outside the sandbox. A project's, which has a thread, runs where that thread's commands do. */
export async function place(
  starting: Starting,
  threadId: ThreadId | undefined,
  order: Required<Pick<ProgramOrder, 'text' | 'onQuestion' | 'onRevoked'>>,
): Promise<Placed> {
  const { options } = starting
  if (!threadId) return { program: await programOf(starting), confined: null, release() {} }
  const programs = options.programsOf(threadId)
  if (hasFullAccess(options, threadId)) {
    const program = await programOf(starting)
    const release = programs.keepOutside(() => hasFullAccess(options, threadId), order.onRevoked)
    // The mode may have changed meanwhile.
    programs.enforceMode()
    return { program, confined: null, release }
  }

  const status = await options.sandboxStatus()
  if (status.state === 'off')
    throw new Refusal(
      `A project's program runs only in the sandbox, and there is none. ${status.cause} ` +
        'To run it with your own rights, import it in Settings, or give the thread Full access.',
    )
  const { argv, cwd } = await programOf(starting, { confined: true })
  const confined = await programs.prepare({ ...order, argv, cwd, variables: variablesOf(starting) })
  return { program: confined.launch, confined, release: () => confined.release() }
}
