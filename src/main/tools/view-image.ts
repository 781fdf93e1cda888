import { hash } from 'node:crypto'
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import * as z from 'zod'
import { VIEWABLE } from '../../shared/attachments.ts'
import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { fitImage, type Picture } from '../system/images.ts'
import { readRealFile } from '../system/real-path.ts'
import { defineTool, gatedPath, completed } from './tool.ts'

/** A copy among the thread's images, so that the history stays as it was when the source changes. */
export async function keepImage(folder: string, picture: Picture, name: string) {
  const { bytes, mime } = await fitImage(picture, name)
  const file = `${hash('sha256', bytes).slice(0, 32)}.${mime.replace('image/', '')}`
  await mkdir(folder, { recursive: true })
  await writeFile(join(folder, file), bytes, { mode: 0o600 })
  return { file, mime }
}

export const viewImage = defineTool({
  name: 'view_image',
  description: 'Shows you a PNG, JPEG, GIF or WebP file.',
  schema: z.object({ path: z.string().min(1) }),
  kind: 'looks',
  async run({ path: named }, context) {
    const bytes = await readRealFile(await gatedPath(named, context), limits.image)
    const type = await (await import('file-type')).fileTypeFromBuffer(bytes)
    if (!type || !VIEWABLE.includes(type.mime)) {
      throw new Refusal(`${named} is not a PNG, JPEG, GIF or WebP image${type ? `: its content is ${type.mime}` : ''}.`)
    }
    const image = await keepImage(context.images, { bytes, mime: type.mime }, named)
    return { ...completed(`The image ${named} follows.`, { type: 'image_view', path: named, ...image }), image }
  },
})
