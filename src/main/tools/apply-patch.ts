import * as z from 'zod'
import type { FileChange } from '../../shared/changes.ts'
import { applyPlan } from '../workspace/patch/apply.ts'
import { parsePatch } from '../workspace/patch/parse.ts'
import { planPatch } from '../workspace/patch/plan.ts'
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

const line = ({ kind, path, movedTo }: FileChange): string => `${kind} ${path}${movedTo ? ` -> ${movedTo}` : ''}`

export const applyPatch = defineTool({
  name: 'apply_patch',
  description,
  schema: z.object({ input: z.string() }),
  takesText: true,
  exclusive: true,
  async run({ input }, { cwd, gate, changes: turn }) {
    const touched = new Set<string>()
    const sections = parsePatch(input).sections.map((section) => ({
      ...section,
      path: gate.locate(section.path),
      ...(section.kind === 'update' && section.moveTo !== null && { moveTo: gate.locate(section.moveTo) }),
    }))
    const plan = await planPatch({ sections }, cwd, (real) => {
      gate.checkPath(real, 'write')
      touched.add(real)
    })
    const { changes } = plan
    const allowedBy = await gate.patch(changes, touched)
    const files = plan.steps.flatMap((step) =>
      step.kind === 'folder' ? [] : step.kind === 'move' ? [step.path, step.to] : [step.path],
    )
    await turn.during({ files }, () => applyPlan(plan))
    return {
      text: `Applied:\n${changes.map(line).join('\n')}`,
      effect: 'edited',
      shown: { body: { type: 'file_change', changes, allowedBy }, status: 'completed' },
    }
  },
})
