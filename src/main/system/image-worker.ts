import { parentPort, workerData } from 'node:worker_threads'
import { PhotonImage, resize, SamplingFilter } from '@cf-wasm/photon/node'
import * as z from 'zod'
import { attempt } from './attempt.ts'

const QUALITY = 85
const SHRINK = 0.75

const { bytes, orientation, most } = z
  .object({
    bytes: z.instanceof(Uint8Array),
    orientation: z.number(),
    most: z.object({ side: z.number(), bytes: z.number() }),
  })
  .parse(workerData)

/** Turned as its EXIF tag says, which is lost with the rest of its metadata, and on white, since JPEG has no alpha. */
function upright(image: PhotonImage): PhotonImage {
  const [from, width, height] = [image.get_raw_pixels(), image.get_width(), image.get_height()]
  const [mirrored, flipped, turned] = [
    [2, 3, 7, 8],
    [3, 4, 6, 7],
    [5, 6, 7, 8],
  ].map((tags) => tags.includes(orientation))
  const to = new Uint8Array(from.length).fill(255)
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const [column, row] = [mirrored ? width - 1 - x : x, flipped ? height - 1 - y : y]
      const [source, target] = [4 * (y * width + x), 4 * (turned ? column * height + row : row * width + column)]
      const alpha = (from[source + 3] ?? 0) / 255
      for (let n = 0; n < 3; n++) to[target + n] = 255 - alpha * (255 - (from[source + n] ?? 0))
    }
  }
  return turned ? new PhotonImage(to, height, width) : new PhotonImage(to, width, height)
}

function within(side: number, image: PhotonImage): PhotonImage {
  const [width, height] = [image.get_width(), image.get_height()]
  const scaled = (length: number) => Math.max(1, Math.round((length * side) / Math.max(width, height)))
  return Math.max(width, height) <= side ? image : resize(image, scaled(width), scaled(height), SamplingFilter.Triangle)
}

/** PNG keeps text sharp, where it is small enough. */
function encoded(image: PhotonImage) {
  const png = image.get_bytes()
  if (png.length <= most.bytes) return { bytes: png, mime: 'image/png' }
  for (let side = most.side; ; side *= SHRINK) {
    const jpeg = within(side, image).get_bytes_jpeg(QUALITY)
    if (jpeg.length <= most.bytes) return { bytes: jpeg, mime: 'image/jpeg' }
  }
}

const original = attempt(() => PhotonImage.new_from_byteslice(bytes))
if (!original) throw new Error('its content is damaged')
parentPort?.postMessage(encoded(upright(within(most.side, original))))
