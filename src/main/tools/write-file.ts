import * as z from 'zod'
import { refuseTooLarge } from '../patch/parse.ts'
import { edit, FilePath } from './editing.ts'
import { defineTool } from './tool.ts'

export const writeFile = defineTool({
  name: 'write_file',
  description: 'Creates a file and its folders, or replaces one that you have read in full.',
  schema: z.object({ file_path: FilePath, content: z.string() }),
  kind: 'edits',
  run({ file_path: path, content: text }, context) {
    refuseTooLarge(text)
    return edit([{ kind: 'add', path, text }], context)
  },
})
