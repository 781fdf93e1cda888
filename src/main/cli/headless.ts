import { startEngine, type Engine, type EngineOptions } from '../api/engine.ts'
import { Home } from '../config/home.ts'
import { keysInMemory } from '../config/keys.ts'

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
    return await work(engine)
  } finally {
    await engine.close()
  }
}

/** Resolves at the first request to quit. Later ones are absorbed, since npm and the launcher each pass one on. */
export function quitSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve())
  })
}
