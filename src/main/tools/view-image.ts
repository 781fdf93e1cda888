import * as z from 'zod'
import { VIEWABLE } from '../../shared/attachments.ts'
import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { readRealFile } from '../system/real-path.ts'
import { keepImage } from './images.ts'
import { defineTool } from './tool.ts'

export const viewImage = defineTool({
  name: 'view_image',
  description: 'Shows you a PNG, JPEG, GIF or WebP file.',
  schema: z.object({ path: z.string().min(1) }),
  async run({ path: named }, context) {
    const bytes = await readRealFile(
      await context.gate.read(context.warrantHome.resolve(context.cwd, named)),
      limits.image,
    )
    const type = await (await import('file-type')).fileTypeFromBuffer(bytes)
    if (!type || !VIEWABLE.includes(type.mime)) {
      throw new Refusal(`${named} is not a PNG, JPEG, GIF or WebP image${type ? `: its content is ${type.mime}` : ''}.`)
    }
    const image = await keepImage(context.images, bytes, type)
    return {
      text: `The image ${named} follows.`,
      image,
      shown: { body: { type: 'image_view', path: named, ...image }, status: 'completed' },
    }
  },
})
