import { applyPatch } from './apply-patch.ts'
import { askUser } from './ask-user.ts'
import { childTools, type Children } from './child-agents.ts'
import { execCommand } from './exec-command.ts'
import { outline } from './outline.ts'
import { proposePlan, type Planning } from './propose-plan.ts'
import { readFile } from './read-file.ts'
import { remember, type KeepNote } from './remember.ts'
import { requestAccess } from './request-access.ts'
import { search } from './search.ts'
import type { Tool } from './tool.ts'
import { updatePlan } from './update-plan.ts'
import { viewImage } from './view-image.ts'
import { writeStdin } from './write-stdin.ts'

interface TurnParts {
  /** Those for skills and the web, which the project and the user's settings decide. */
  configured: Tool[]
  keepNote: KeepNote
  planning: Planning
  children: Children | null
}

/** Warrant's own tools, in the order in which the model is offered them. */
export const toolsFor = ({ configured, keepNote, planning, children }: TurnParts): Tool[] => [
  execCommand,
  writeStdin,
  applyPatch,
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
