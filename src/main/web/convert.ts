import { once } from 'node:events'
import path from 'node:path'
import { Worker } from 'node:worker_threads'
import pLimit from 'p-limit'
import * as z from 'zod'
import { messageOf, Refusal } from '../../shared/errors.ts'
import { unpacked } from '../system/unpacked.ts'

/** The build makes a file of that name beside its chunks. */
const WORKER = unpacked(path.join(import.meta.dirname, `page-worker${path.extname(import.meta.filename)}`))
const PATIENCE_MS = 30_000
const MOST_MEGABYTES = 768

const Converted = z.object({ title: z.string(), text: z.string() })
const inTurn = pLimit(2)

/** In a thread of its own, since a large page takes seconds and a contrived one far longer. */
export function convert(html: string, url: string, signal: AbortSignal): Promise<z.infer<typeof Converted>> {
  return inTurn(async () => {
    signal.throwIfAborted()
    const resourceLimits = { maxOldGenerationSizeMb: MOST_MEGABYTES }
    const worker = new Worker(WORKER, { workerData: { html, url }, resourceLimits, execArgv: [] })
    const late = AbortSignal.timeout(PATIENCE_MS)
    try {
      const [converted] = await once(worker, 'message', { signal: AbortSignal.any([signal, late]) })
      return Converted.parse(converted)
    } catch (error) {
      signal.throwIfAborted()
      const cause = late.aborted ? `it took over ${PATIENCE_MS / 1000} s` : messageOf(error)
      throw new Refusal(`Could not turn ${url} into text: ${cause}.`)
    } finally {
      await worker.terminate()
    }
  })
}
