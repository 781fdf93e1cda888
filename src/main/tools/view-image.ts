import { createHash } from 'node:crypto'
import { mkdir, writeFile } from 'node:fs/promises'
import path from 'node:path'
import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { readRealFile } from '../access/real-path.ts'
import { defineTool } from './tool.ts'

export const VIEWABLE = ['image/png', 'image/jpeg', 'image/gif', 'image/webp']

export const viewImage = defineTool({
  name: 'view_image',
  description: 'Shows you a PNG, JPEG, GIF or WebP file.',
  schema: z.object({ path: z.string().min(1) }),
  async run({ path: named }, context) {
    const bytes = await readRealFile(await context.gate.read(context.home.resolve(context.cwd, named)), limits.image)
    const type = await (await import('file-type')).fileTypeFromBuffer(bytes)
    if (!type || !VIEWABLE.includes(type.mime)) {
      throw new Refusal(`${named} is not a PNG, JPEG, GIF or WebP image${type ? `: its content is ${type.mime}` : ''}.`)
    }
    // A copy, so that the history stays as it was when the file changes.
    const file = `${createHash('sha256').update(bytes).digest('hex').slice(0, 32)}.${type.ext}`
    await mkdir(context.images, { recursive: true })
    await writeFile(path.join(context.images, file), bytes, { mode: 0o600 })
    return {
      text: `The image ${named} follows.`,
      image: { file, mime: type.mime },
      shown: { body: { type: 'image_view', path: named, mime: type.mime, file }, status: 'completed' },
    }
  },
})
