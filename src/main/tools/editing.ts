import * as z from 'zod'
import type { FileChange } from '../../shared/changes.ts'
import { Refusal } from '../../shared/errors.ts'
import { newFaults } from '../code/new-faults.ts'
import { applyPlan } from '../patch/apply.ts'
import { A_PATH, isPath, type Section } from '../patch/parse.ts'
import { planPatch } from '../patch/plan.ts'
import { pathFrom } from '../system/real-path.ts'
import { nestedInstructions } from './nested-instructions.ts'
import { placeholdersOf } from './placeholders.ts'
import { completed, seenFrom, type ToolContext, type ToolResult } from './tool.ts'

const NEW_FAULTS = '\nThe edit introduced a syntax error, or syntax that the parser does not know:'

export const FilePath = z.string().refine(isPath, `must be ${A_PATH}`)

const line = ({ kind, path, movedTo }: FileChange): string => `${kind} ${path}${movedTo ? ` -> ${movedTo}` : ''}`

/** What every edit tool does once it has read its arguments. The paths in `named` start from `folder`. */
export async function edit(named: Section[], context: ToolContext, folder = context.cwd): Promise<ToolResult> {
  const { cwd, warrantHome, gate, changes: turn, secrets, known, signal } = context
  function place(name: string): string {
    const path = name.replace(/^~(?=\/)/, () => warrantHome.user)
    return gate.locate(folder === cwd ? path : pathFrom(folder, path))
  }
  const sections = named.map((section) => ({
    ...section,
    path: place(section.path),
    ...(section.kind === 'update' && section.moveTo !== null && { moveTo: place(section.moveTo) }),
  }))
  const touched = new Set<string>()
  function check(real: string): void {
    gate.checkPath(real, 'write')
    touched.add(real)
  }
  const knows = (real: string, bytes: Buffer) => known.has(real, bytes)
  const plan = await planPatch({ sections }, cwd, check, { ...placeholdersOf(secrets), knows })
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
  known.follow(plan.steps)
  const warning = faults.map(({ file, fault }) => `\n${seenFrom(cwd, file)}:${fault}`).join('')
  const remarks = (warning && NEW_FAULTS + warning) + (await nestedInstructions(files, context))
  const same = plan.steps.length === 0 ? '\nNo byte changed. An edit keeps the line endings of a file.' : ''
  const text = `Applied:\n${changes.map(line).join('\n')}${same}${remarks}`
  return { ...completed(text, { type: 'file_change', changes, allowedBy }), effect: 'edited' }
}
