import * as z from 'zod'
import { messageOf, Refusal } from '../../shared/errors.ts'
import { attempt } from './attempt.ts'
import { askWorker, workerFile } from './worker.ts'

/** Anthropic's limits, which are the narrowest: a side in a request of many images, and twenty images in 32 MB. */
const MOST = { side: 2000, bytes: 1024 * 1024 }
/** More would not fit in the worker's memory. */
const MOST_MEGAPIXELS = 100

const WORKER = workerFile(import.meta.filename, 'image-worker')
const Scaled = z.object({ bytes: z.instanceof(Uint8Array), mime: z.string() })

export interface Picture {
  bytes: Uint8Array
  mime: string
}

/** The picture as every provider takes it: itself if it is small enough. `name` is for the error. */
export async function fitImage(picture: Picture, name: string): Promise<Picture> {
  const { bytes } = picture
  const { imageSize } = await import('image-size')
  const { width = 0, height = 0, orientation = 1 } = attempt(() => imageSize(bytes)) ?? {}
  if (bytes.length <= MOST.bytes && Math.max(width, height) <= MOST.side) return picture
  if (width * height > MOST_MEGAPIXELS * 1e6)
    throw new Refusal(`${name} has ${width} × ${height} pixels. Scale it to under ${MOST_MEGAPIXELS} megapixels.`)
  try {
    return Scaled.parse(await askWorker(WORKER, { bytes, orientation, most: MOST }))
  } catch (error) {
    throw new Refusal(`${name} is too large for a model, and could not be scaled: ${messageOf(error)}.`)
  }
}
