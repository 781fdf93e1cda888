import { applyPatch } from './apply-patch.ts'
import { execCommand } from './exec-command.ts'
import { outline } from './outline.ts'
import { readFile } from './read-file.ts'
import { requestAccess } from './request-access.ts'
import { search } from './search.ts'
import type { Tool } from './tool.ts'
import { updatePlan } from './update-plan.ts'
import { viewImage } from './view-image.ts'
import { writeStdin } from './write-stdin.ts'

export const tools: readonly Tool[] = [
  execCommand,
  writeStdin,
  applyPatch,
  updatePlan,
  viewImage,
  readFile,
  search,
  outline,
  requestAccess,
]
