import type { Written } from '../../shell/writes.ts'
import { isInside } from '../../system/paths.ts'
import { within } from '../../system/waiting.ts'
import { relativeTo } from './groups.ts'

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

/** A call in progress that can write, as one folder's tracker sees it. */
export interface OpenCall {
  /** The turn's owner. Null when Warrant writes for the user, as in an undo. */
  owner: string | null
  /** The files, where they are known. A command could write any. */
  paths: ReadonlySet<string> | null
  /** It only runs checks, which seldom write anything but generated files: any other edit may well be the user's. */
  checks?: boolean
  command?: CommandText | undefined
  isBrief?: () => Promise<boolean>
}

/** So brief a call is unlikely to meet with an edit of the user's. */
const BRIEF_MS = 300

/** A snapshot can fall into the first moments of a slow command, so one that is still running is given its time. */
async function isBrief(ranMs: () => number, ended: Promise<void>): Promise<boolean> {
  if (ranMs() < BRIEF_MS) await within(BRIEF_MS, ended)
  return ranMs() < BRIEF_MS
}

export function openCallOf(
  call: Call,
  owner: string,
  root: string,
  ranMs: () => number,
  ended: Promise<void>,
): OpenCall {
  if (!('files' in call)) return { ...call, owner, paths: null, isBrief: () => isBrief(call.ranMs ?? ranMs, ended) }
  const inside = call.files.filter((file) => isInside(root, file))
  return { owner, paths: new Set(inside.map((file) => relativeTo(root, file))) }
}

/** Whether what changed in git during the call is surely its doing. */
export function explainsGit(call: Call, ranMs: () => number): boolean {
  if ('files' in call || call.checks || call.command?.looks) return false
  return Boolean(call.command?.runsGit) || (call.ranMs ?? ranMs)() < BRIEF_MS
}
