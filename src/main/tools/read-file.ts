import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import { readExcerpt } from '../code/excerpt.ts'
import { stampAt } from '../system/disk.ts'
import { isFolder } from '../system/paths.ts'
import { nestedInstructions } from './nested-instructions.ts'
import { defineTool, gatedPath, completed, seenFrom } from './tool.ts'

const LINE_CHARS = 2000
/** For a pointer to a folder's own instructions. */
const NOTE_BYTES = 256

export const lineNumber = z.int().min(1).optional()

export const readFile = defineTool({
  name: 'read_file',
  description: 'Reads a text file, or a range of it. Each line follows its number and a tab.',
  schema: z.object({ path: z.string().min(1), start_line: lineNumber, end_line: lineNumber }),
  kind: 'looks',
  async run({ path, start_line: from, end_line: to }, context) {
    const { cwd, resultBytes, secrets, known, signal } = context
    const real = await gatedPath(path, context)
    if (await isFolder(real)) throw new Refusal(`${path} is a folder. Use outline or search to see what it holds.`)
    await secrets.lookAt(real)
    const bytes = resultBytes - NOTE_BYTES
    const limits = { from, to, bytes, width: LINE_CHARS }
    const stamp = stampAt(real)
    const { text, outcome, range } = await readExcerpt(real, { ...limits, hide: secrets.hide, signal })
    if (range) await known.addPart(real, stamp, range)
    const pointers = await nestedInstructions([real], context)
    const file = { path: seenFrom(cwd, real), line: from ?? 1 }
    return completed(text + pointers, { type: 'exploration', action: 'read', subject: file.path, file, outcome })
  },
})
