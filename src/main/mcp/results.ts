import { isDeepStrictEqual } from 'node:util'
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client'
import { VIEWABLE } from '../../shared/attachments.ts'
import { messageOf } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import type { Image } from '../store/history.ts'
import { attempt } from '../system/attempt.ts'
import { keepImage } from '../tools/view-image.ts'
import { isObject } from '../../shared/json.ts'

const MAX_IMAGES = 10

/** A block as text. Of what is not text, only its kind. */
export function blockText(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text
    case 'resource_link':
      return `[resource ${block.uri}: ${[block.name, block.description].filter(Boolean).join(', ')}]`
    case 'resource': {
      const { resource } = block
      const binary = `[resource ${resource.uri}: ${resource.mimeType ?? 'binary'} content, left out]`
      return 'text' in resource ? `[resource ${resource.uri}]\n${resource.text}` : binary
    }
    case 'image':
    case 'audio':
      return `[${block.mimeType} content, left out]`
  }
}

/** Judged by its content: a model's API refuses a whole request over one wrong label. */
async function imageIn(base64: string, folder: string): Promise<Image | string | null> {
  const bytes = Buffer.from(base64, 'base64')
  const type = await (await import('file-type')).fileTypeFromBuffer(bytes)
  if (!type || !VIEWABLE.includes(type.mime)) return null
  if (bytes.length > limits.image) return `[an image of more than ${formatSize(limits.image)}, left out]`
  return keepImage(folder, { bytes, mime: type.mime }, 'An image').catch((error: unknown) => `[${messageOf(error)}]`)
}

/** Most servers send their structured result twice: as itself, and as text or blocks. */
function repeats(structured: unknown, content: ContentBlock[], text: string): boolean {
  const [only, ...others] = isObject(structured) ? Object.values(structured) : []
  if (others.length === 0 && (only === text || isDeepStrictEqual(only, content))) return true
  return attempt(() => isDeepStrictEqual(JSON.parse(text), structured)) ?? false
}

/** Images are kept in `folder`. The model is shown the first, and the user all. */
export async function readResult({ content, structuredContent }: CallToolResult, folder: string) {
  const images: Image[] = []
  const parts: string[] = []
  for (const block of content) {
    const data =
      block.type === 'image' ? block.data : block.type === 'resource' && 'blob' in block.resource && block.resource.blob
    const kept = data && images.length < MAX_IMAGES ? await imageIn(data, folder) : null
    if (kept === null || typeof kept === 'string') parts.push(kept ?? blockText(block))
    else parts.push(images.push(kept) === 1 ? '[image]' : '[another image, which only the user sees]')
  }
  if (structuredContent !== undefined && !repeats(structuredContent, content, parts.join('\n')))
    parts.push(JSON.stringify(structuredContent))
  return { text: parts.join('\n') || '(The result is empty.)', images }
}
