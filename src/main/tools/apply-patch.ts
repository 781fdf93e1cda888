import * as z from 'zod'
import type { FileChange } from '../../shared/changes.ts'
import { Refusal } from '../../shared/errors.ts'
import { newFaults } from '../code/new-faults.ts'
import { applyPlan } from '../patch/apply.ts'
import { parsePatch } from '../patch/parse.ts'
import { planPatch } from '../patch/plan.ts'
import { nestedInstructions } from './nested-instructions.ts'
import { placeholdersOf } from './placeholders.ts'
import { defineTool, completed, seenFrom } from './tool.ts'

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

const NEW_FAULTS = '\nThe patch introduced a syntax error, or syntax that the parser does not know:'

const line = ({ kind, path, movedTo }: FileChange): string => `${kind} ${path}${movedTo ? ` -> ${movedTo}` : ''}`

export const applyPatch = defineTool({
  name: 'apply_patch',
  description,
  schema: z.object({ input: z.string() }),
  takesText: true,
  exclusive: true,
  async run({ input }, context) {
    const { cwd, gate, changes: turn, secrets, signal } = context
    const touched = new Set<string>()
    const sections = parsePatch(input).sections.map((section) => ({
      ...section,
      path: gate.locate(section.path),
      ...(section.kind === 'update' && section.moveTo !== null && { moveTo: gate.locate(section.moveTo) }),
    }))
    function check(real: string): void {
      gate.checkPath(real, 'write')
      touched.add(real)
    }
    const plan = await planPatch({ sections }, cwd, check, placeholdersOf(secrets))
    if (plan.steps.some(({ kind, path }) => kind === 'folder' && path === turn.projectRoot))
      throw new Refusal(`${turn.projectRoot} was moved or deleted, so nothing was written. Tell the user.`)
    const { changes } = plan
    const allowedBy = await gate.patch(changes, touched)
    const files = plan.steps
      .filter(({ kind }) => kind !== 'folder')
      .flatMap((step) => (step.kind === 'move' ? [step.path, step.to] : [step.path]))
    const [faults] = await Promise.all([
      newFaults(plan.steps, signal),
      turn.writing('patch', files, (journal) => applyPlan(plan, journal)),
    ])
    const warning = faults.map(({ file, fault }) => `\n${seenFrom(cwd, file)}:${fault}`).join('')
    const remarks = (warning && NEW_FAULTS + warning) + (await nestedInstructions(files, context))
    const text = `Applied:\n${changes.map(line).join('\n')}${remarks}`
    return { ...completed(text, { type: 'file_change', changes, allowedBy }), effect: 'edited' }
  },
})
