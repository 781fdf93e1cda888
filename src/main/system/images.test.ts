import { PhotonImage } from '@cf-wasm/photon/node'
import { expect, test } from 'vitest'
import { fitImage } from './images.ts'

/** White, with a black corner at the top left. */
function drawn(width: number, height: number): PhotonImage {
  const pixels = new Uint32Array(width * height).fill(0xffffffff)
  for (let y = 0; y < height / 2; y++) pixels.fill(0xff000000, y * width, y * width + width / 2)
  return new PhotonImage(new Uint8Array(pixels.buffer), width, height)
}

test('a small picture stays as it is', async () => {
  const picture = { bytes: drawn(2000, 2).get_bytes(), mime: 'image/png' }
  expect(await fitImage(picture, 'a.png')).toBe(picture)
})

test('a large photo is scaled, and turned as its camera held it', async () => {
  const jpeg = drawn(9000, 36).get_bytes_jpeg(80)
  const turnRight = Buffer.from('ffe100224578696600004d4d002a00000008000101120003000000010006000000000000', 'hex')
  const bytes = Buffer.concat([jpeg.subarray(0, 20), turnRight, jpeg.subarray(20)])
  const scaled = PhotonImage.new_from_byteslice((await fitImage({ bytes, mime: 'image/jpeg' }, 'a.jpg')).bytes)
  const corners = [0, 7, 8 * 1999, 8 * 2000 - 1].map((at) => scaled.get_raw_pixels()[4 * at] > 128)
  expect([scaled.get_width(), scaled.get_height(), corners]).toEqual([8, 2000, [true, false, true, true]])
})

test('a picture that is damaged or vast is refused by name', async () => {
  const bytes = Buffer.from(drawn(9000, 2).get_bytes()).subarray(0, 60)
  await expect(fitImage({ bytes, mime: 'image/png' }, 'a.png')).rejects.toThrow(/a\.png .* damaged/)
  bytes.writeUInt32BE(90_000, 20)
  await expect(fitImage({ bytes, mime: 'image/png' }, 'a.png')).rejects.toThrow('a.png has 9000 × 90000 pixels')
})
