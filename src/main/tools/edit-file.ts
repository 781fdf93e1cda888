import * as z from 'zod'
import { refuseTooLarge } from '../patch/parse.ts'
import { edit, FilePath } from './editing.ts'
import { defineTool } from './tool.ts'

export const editFile = defineTool({
  name: 'edit_file',
  description: 'Replaces exact text in a file. old_string must fit only one place, unless replace_all.',
  schema: z.object({
    file_path: FilePath,
    old_string: z.string(),
    new_string: z.string(),
    replace_all: z.boolean().optional(),
  }),
  kind: 'edits',
  run({ file_path: path, old_string: old, new_string: text, replace_all: all = false }, context) {
    refuseTooLarge(old + text)
    return edit([{ kind: 'replace', path, old, text, all }], context)
  },
})
