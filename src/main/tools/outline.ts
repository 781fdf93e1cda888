import * as z from 'zod'
import { isFolder } from '../system/paths.ts'
import { defineTool, gatedPath, completed, seenFrom } from './tool.ts'

const BYTES_PER_TOKEN = 3

export const outline = defineTool({
  name: 'outline',
  description:
    "Lists a source file's symbols with their line ranges, or maps a folder's files and symbols, within tokens.",
  schema: z.object({ path: z.string().min(1), tokens: z.int().min(100).default(4000) }),
  kind: 'looks',
  async run({ path, tokens }, context) {
    const { cwd, warrantHome, resultBytes, signal } = context
    const real = await gatedPath(path, context)
    const { mapFolder, outlineFile } = await import('../code/outline.ts')
    const bytes = Math.min(tokens * BYTES_PER_TOKEN, resultBytes)
    const folder = await isFolder(real)
    const { text, outcome } = folder
      ? await mapFolder({ folder: real, cwd, warrantHome, signal }, bytes, signal)
      : await outlineFile(real, bytes, signal)
    const subject = seenFrom(cwd, real)
    const file = folder ? null : { path: subject, line: 1 }
    return completed(text, { type: 'exploration', action: 'outline', subject, file, outcome })
  },
})
