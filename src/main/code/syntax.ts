import { addAbortListener, once } from 'node:events'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { Worker } from 'node:worker_threads'
import pLimit from 'p-limit'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { Examined, Job } from './syntax-worker.ts'

export const PARSED_FILE_BYTES = 1024 * 1024
const PARSE_SECONDS = 10
/** WebAssembly memory never shrinks, so an idle worker is ended. */
const IDLE_MS = 30_000

const oneAtATime = pLimit(1)
let worker: Worker | undefined
let idle: NodeJS.Timeout | undefined

function start(): Worker {
  // The worker lies beside this file, in the source and in the build.
  const here = fileURLToPath(import.meta.url)
  const started = new Worker(path.join(path.dirname(here), `syntax-worker${path.extname(here)}`), { execArgv: [] })
  return started.on('error', () => worker === started && stop())
}

function stop(): void {
  void worker?.terminate()
  worker = undefined
}

async function ask(job: Job, signal: AbortSignal): Promise<Examined> {
  signal.throwIfAborted()
  clearTimeout(idle)
  const late = AbortSignal.timeout(PARSE_SECONDS * 1000)
  try {
    worker ??= start()
    worker.ref()
    worker.postMessage(job)
    const [examined]: Examined[] = await once(worker, 'message', { signal: AbortSignal.any([signal, late]) })
    if (!examined) throw new Error('the parser did not answer')
    worker.unref()
    idle = setTimeout(stop, IDLE_MS).unref()
    return examined
  } catch (error) {
    stop()
    signal.throwIfAborted()
    throw new Refusal(`It cannot be parsed: ${late.aborted ? `that takes over ${PARSE_SECONDS} s` : messageOf(error)}.`)
  }
}

/** Parses on a thread of its own, so that no file can stall the engine or break the parser that rules on commands. */
export function examine(job: Job, signal: AbortSignal): Promise<Examined> {
  return new Promise((resolve, reject) => {
    // A job that is stopped while it waits for another thread's does not wait on.
    const listening = addAbortListener(signal, () => reject(signal.reason))
    void oneAtATime(() => ask(job, signal))
      .then(resolve, reject)
      .finally(() => listening[Symbol.dispose]())
  })
}
