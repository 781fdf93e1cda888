import { closestMatch } from 'leven'
import { Refusal } from '../../shared/errors.ts'
import { jsonObjectIn } from '../../shared/json.ts'
import type { ToolCall } from '../store/history.ts'
import { applyPatch } from './apply-patch.ts'
import { askUser } from './ask-user.ts'
import { childTools, type Children } from './child-agents.ts'
import { editFile } from './edit-file.ts'
import { execCommand } from './exec-command.ts'
import { toolMeant } from './habits.ts'
import { outline } from './outline.ts'
import { proposePlan, type Planning } from './propose-plan.ts'
import { readFile } from './read-file.ts'
import { remember, type KeepNote } from './remember.ts'
import { requestAccess } from './request-access.ts'
import { search } from './search.ts'
import type { Tool } from './tool.ts'
import { updatePlan } from './update-plan.ts'
import { viewImage } from './view-image.ts'
import { writeFile } from './write-file.ts'
import { writeStdin } from './write-stdin.ts'

/** A model is offered the edit tools that it was trained on. */
export const editTools = (patches: boolean): Tool[] => (patches ? [applyPatch] : [editFile, writeFile])

interface TurnParts {
  editing: Tool[]
  /** Those for skills and the web, which the project and the user's settings decide. */
  configured: Tool[]
  keepNote: KeepNote
  planning: Planning
  children: Children | null
}

/** Warrant's own tools, in the order in which the model is offered them. */
export const toolsFor = ({ editing, configured, keepNote, planning, children }: TurnParts): Tool[] => [
  execCommand,
  writeStdin,
  ...editing,
  updatePlan,
  viewImage,
  readFile,
  search,
  outline,
  requestAccess,
  ...configured,
  askUser,
  remember(keepNote),
  proposePlan(planning),
  ...(children ? childTools(children) : []),
]

/** The tool that a call is for, by its own name or another agent's. Every edit tool works, offered or not. */
export function toolFor({ name, input }: ToolCall, offered: readonly Tool[]): Tool | undefined {
  const tools = new Map([applyPatch, editFile, writeFile, ...offered].map((tool) => [tool.spec.name, tool]))
  return tools.get(toolMeant(name, [...tools.keys()], () => jsonObjectIn(input)) ?? name)
}

export function unknownTool(name: string, offered: readonly Tool[]): Refusal {
  const names = offered.map(({ spec }) => spec.name)
  const near = names.find((each) => each.endsWith(`__${name}`)) ?? closestMatch(name, names, { maxDistance: 3 })
  const guess = near ? ` Did you mean ${near}?` : ''
  return new Refusal(`there is no tool named ${name}.${guess} The tools are ${names.join(', ')}.`)
}
