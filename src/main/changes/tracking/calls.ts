import { join } from 'node:path'
import type { Written } from '../../shell/writes.ts'
import { isInside } from '../../system/paths.ts'
import { relativeTo } from './groups.ts'
import { BRIEF_MS, namesEdit, type Writer } from './shares.ts'

/** What a command's text says about its writing. */
export interface CommandText {
  text: string
  writes: Written[]
  /** What the scripts that it runs name. They may skip any of it, so this is evidence, but no cause for a question. */
  scripted: Written[]
  formats: boolean
  runsGit: boolean
  checksOut: boolean
  /** It is known only to read. */
  looks: boolean
  /** It was started by an earlier call. */
  running?: boolean
}

/** A call that can write: a patch of these real paths, or anything else. `ranMs` is a command's own time so far. */
export type Call = { files: string[] } | { checks: boolean; command?: CommandText; ranMs?: () => number }

/** All that a command and its scripts name. */
export const namedBy = (command?: CommandText): Written[] => (command ? [...command.writes, ...command.scripted] : [])

/** The call as one folder's tracker sees it. */
export function writerOf(call: Call, owner: string, root: string, ranMs: () => number): Writer {
  if ('files' in call) {
    const inside = call.files.filter((file) => isInside(root, file))
    return { owner, paths: new Set(inside.map((file) => relativeTo(root, file))) }
  }
  const { checks, command } = call
  const named = namedBy(command)
  return {
    owner,
    paths: null,
    checks,
    formats: command?.formats ?? false,
    checksOut: command?.checksOut ?? false,
    names: (edit) => namesEdit(named, join(root, edit.path), edit),
    isBrief: () => (call.ranMs ?? ranMs)() < BRIEF_MS,
  }
}

/** Whether what changed in git during the call is surely its doing. */
export function explainsGit(call: Call, ranMs: () => number): boolean {
  if ('files' in call || call.checks || call.command?.looks) return false
  return Boolean(call.command?.runsGit) || (call.ranMs ?? ranMs)() < BRIEF_MS
}
