import { once } from 'node:events'
import path from 'node:path'
import { Worker } from 'node:worker_threads'
import pLimit from 'p-limit'

const PATIENCE_MS = 30_000
const MOST_MEGABYTES = 768
const whenFree = pLimit(2)

/** `beside` is a module in the worker's folder. The build makes a file of that name beside its chunks. */
export const workerFile = (beside: string, name: string): string =>
  path.join(path.dirname(beside), `${name}${path.extname(beside)}`)

/** The one message of a worker that does one job, which may take seconds, and with contrived input far longer. */
export function askWorker(file: string, workerData: unknown, signal?: AbortSignal): Promise<unknown> {
  return whenFree(async () => {
    signal?.throwIfAborted()
    const resourceLimits = { maxOldGenerationSizeMb: MOST_MEGABYTES }
    const worker = new Worker(file, { workerData, resourceLimits, execArgv: [] })
    const late = AbortSignal.timeout(PATIENCE_MS)
    try {
      const [answer]: unknown[] = await once(worker, 'message', {
        signal: signal ? AbortSignal.any([signal, late]) : late,
      })
      return answer
    } catch (error) {
      throw late.aborted ? new Error(`it took over ${PATIENCE_MS / 1000} s`) : error
    } finally {
      await worker.terminate()
    }
  })
}
