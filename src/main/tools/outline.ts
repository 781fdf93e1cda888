import * as z from 'zod'
import { isFolder } from '../system/paths.ts'
import { explored, seenFrom } from './exploration.ts'
import { defineTool } from './tool.ts'

const BYTES_PER_TOKEN = 3

export const outline = defineTool({
  name: 'outline',
  description:
    "Lists a source file's symbols with their line ranges, or maps a folder's files and symbols, within tokens.",
  schema: z.object({ path: z.string().min(1), tokens: z.int().min(100).default(4000) }),
  async run({ path, tokens }, { cwd, warrantHome, gate, resultBytes, signal }) {
    const real = await gate.read(warrantHome.resolve(cwd, path))
    const { mapFolder, outlineFile } = await import('../code/outline.ts')
    const bytes = Math.min(tokens * BYTES_PER_TOKEN, resultBytes)
    const folder = await isFolder(real)
    const { text, outcome } = folder
      ? await mapFolder({ folder: real, cwd, warrantHome, signal }, bytes, signal)
      : await outlineFile(real, bytes, signal)
    const subject = seenFrom(cwd, real)
    return explored(text, { action: 'outline', subject, file: folder ? null : { path: subject, line: 1 }, outcome })
  },
})
