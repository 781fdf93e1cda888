import { Refusal } from '../../shared/errors.ts'
import { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import { startEngine, type Engine, type EngineOptions } from '../api/engine.ts'
import { repositoryAround } from '../api/folders.ts'
import { Home } from '../config/home.ts'
import { keysInMemory } from '../config/keys.ts'
import { inert } from './exec-progress.ts'

/** The command line was wrong, which exits with 2. */
export class UsageError extends Error {}

/** Runs `work` with an engine under plain Node, and closes it whatever happens. */
export async function withEngine<Result>(
  attended: boolean,
  options: EngineOptions,
  work: (engine: Engine) => Promise<Result>,
): Promise<Result> {
  const host = { environment: process.env, keys: keysInMemory(), desktop: null, attended }
  const engine = startEngine(new Home(process.env), host, options)
  try {
    for (const text of await engine.started) console.error(inert(text))
    return await work(engine)
  } finally {
    await engine.close()
  }
}

export function namedThread({ store }: Engine, name: string): Thread {
  const id = ThreadId.safeParse(name)
  if (!id.success) throw new UsageError(`${name} is not a thread's id. Give the id that exec printed, or --last.`)
  return store.threads.get(id.data)
}

export function latestThread({ store, home }: Engine, cwd: string): Thread {
  const root = repositoryAround(cwd, home) ?? cwd
  const project = store.projects.at(root)
  const inWorktree = () => store.threads.active().find(({ worktree, parent }) => !parent && worktree?.path === root)
  const thread = project ? store.threads.latestUsed(project.id, cwd) : inWorktree()
  if (!thread) throw new Refusal(`There is no thread in ${root} yet.`)
  return thread
}
