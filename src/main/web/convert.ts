import * as z from 'zod'
import { messageOf, Refusal } from '../../shared/errors.ts'
import { askWorker, workerFile } from '../system/worker.ts'

const WORKER = workerFile(import.meta.filename, 'page-worker')
const Converted = z.object({ title: z.string(), text: z.string() })

export async function convert(html: string, url: string, signal: AbortSignal): Promise<z.infer<typeof Converted>> {
  try {
    return Converted.parse(await askWorker(WORKER, { html, url }, signal))
  } catch (error) {
    signal.throwIfAborted()
    throw new Refusal(`Could not turn ${url} into text: ${messageOf(error)}.`)
  }
}
