import * as z from 'zod'
import { parsePatch } from '../patch/parse.ts'
import { edit } from './editing.ts'
import { defineTool } from './tool.ts'

const description = `Edits files, wholly or not at all. Format:
*** Begin Patch
*** Add File: path
+each line
*** Update File: path
*** Move to: new path (optional)
@@ a line above the change (optional)
 context
-old
+new
*** Delete File: path
*** End Patch
Start each chunk with @@, in file order, with enough context that it fits only one place.`

export const applyPatch = defineTool({
  name: 'apply_patch',
  description,
  schema: z.object({ input: z.string() }),
  takesText: true,
  kind: 'edits',
  run: ({ input }, context) => edit(parsePatch(input).sections, context),
})
