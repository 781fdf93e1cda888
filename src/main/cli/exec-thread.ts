import type { Mode } from '../../shared/access.ts'
import { Refusal } from '../../shared/errors.ts'
import { DEFAULT_CHECKS } from '../../shared/evidence.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Engine } from '../api/engine.ts'
import { realFolder, repositoryAround } from '../api/folders.ts'
import { projectAt } from '../api/projects.ts'
import { isInside } from '../system/paths.ts'
import { latestThread, namedThread, UsageError } from './headless.ts'

export const SANDBOX_MODES = {
  'read-only': 'read-only',
  'workspace-write': 'auto',
  'danger-full-access': 'full-access',
} as const satisfies Record<string, Mode>

export interface ThreadOptions {
  cd?: string
  addDir?: string[]
  sandbox?: keyof typeof SANDBOX_MODES
  check?: string[]
  /** False with `--no-checks`. */
  checks?: boolean
  worktree?: boolean
}

/** Where a thread goes on. One in a worktree stays there, wherever the command is run. */
async function placeOf({ store }: Engine, thread: Thread, asked: string | undefined, options: ThreadOptions) {
  if (thread.parent) throw new UsageError(`That is a child agent. Resume its parent, ${thread.parent.id}.`)
  if (options.worktree && !thread.worktree) throw new UsageError('Only a new thread can move to a worktree.')
  if (thread.state === 'running') throw new Refusal('That thread is running a turn in another Warrant process.')
  const root = store.projects.get(thread.projectId).path
  if (thread.worktree) return { root, cwd: thread.cwd }
  const cwd = await realFolder(asked ?? thread.cwd)
  if (!isInside(root, cwd)) throw new UsageError(`That thread works in ${root}, and ${cwd} is outside it.`)
  return { root, cwd }
}

/** Grants the folders for this run, and finds or makes the thread. `resume` is its id, or true for the latest. */
export async function threadFor(
  engine: Engine,
  resume: string | true | undefined,
  options: ThreadOptions,
): Promise<Thread> {
  const { store, permissions, home } = engine
  const here = await realFolder(options.cd ?? '.')
  const earlier = resume === true ? latestThread(engine, here) : resume ? namedThread(engine, resume) : undefined
  const { root, cwd } = earlier
    ? await placeOf(engine, earlier, resume === true ? here : options.cd, options)
    : { root: repositoryAround(here, home) ?? here, cwd: here }
  const added = await Promise.all((options.addDir ?? []).map(realFolder))
  if (isInside(root, home.user) && !added.includes(root)) {
    throw new Refusal(
      `${root} holds your whole home folder, which is never granted implicitly. Run in a project's folder, or name it with --add-dir.`,
    )
  }
  for (const folder of [root, ...added]) permissions.grantForThisRun(folder)

  const mode = options.sandbox && SANDBOX_MODES[options.sandbox]
  const thread = earlier ?? engine.threads.create(projectAt(engine, root), cwd, mode === 'read-only' ? mode : 'auto')
  store.threads.override(thread.id, {
    ...(cwd !== thread.cwd && { cwd }),
    // Full access is never inherited by a run that did not ask for it.
    mode: mode ?? (thread.mode === 'full-access' ? 'auto' : thread.mode),
    ...(options.check && { checks: { ...DEFAULT_CHECKS, commands: options.check } }),
    ...(options.checks === false && { checks: { ...DEFAULT_CHECKS, off: true } }),
  })
  return store.threads.get(thread.id)
}
