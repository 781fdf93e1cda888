import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { DEFAULT_CHECKS, type CheckKind, type CheckSettings } from '../../shared/evidence.ts'
import type { Thread } from '../../shared/threads.ts'
import { relativeTo } from '../changes/tracking/groups.ts'
import { quoteWords } from '../shell/words.ts'
import type { CheckMemory } from '../store/evidence.ts'
import type { Store } from '../store/store.ts'
import { kindOfCheck } from './checks/commands.ts'
import { findChecks } from './checks/find.ts'

export interface Check {
  command: string
  /** Relative to the project's folder; empty for that folder itself. */
  folder: string
  kind: CheckKind
  required: boolean
  /** `added`: a manifest offers it only since the change. */
  origin: 'user' | 'manifest' | 'model' | 'added'
  /** The manifests offered a check of its kind before the change. */
  existed: boolean
  /** Guessed from a tool's settings: left out if its program is missing, or if it fails on the old code too. */
  ifInstalled: boolean
}

type Found = Pick<Check, 'command' | 'folder' | 'kind'> & { ifInstalled?: true }
export type PlacedSettings = CheckSettings & { folder: string }

/** A thread's own checks run in its working folder, and the project's at the top. */
export function settingsOf(store: Store, thread: Thread): PlacedSettings {
  if (thread.checks) return { ...thread.checks, folder: relativeTo(store.threads.rootOf(thread), thread.cwd) }
  return { ...(store.projects.get(thread.projectId).checks ?? DEFAULT_CHECKS), folder: '' }
}

/** The check as one command from the top of the project, which is also its name. */
export const commandLineOf = ({ command, folder }: Pick<Check, 'command' | 'folder'>): string =>
  folder === '' ? command : `cd ${quoteWords([folder.startsWith('-') ? `./${folder}` : folder])} && ${command}`

/** `old` holds what each changed file was before the change, so that the change cannot choose its own judge. */
export async function planChecks(
  settings: PlacedSettings,
  root: string,
  old: ReadonlyMap<string, Buffer | null> = new Map(),
  modelChecks: CheckMemory['modelChecks'] = [],
): Promise<{ checks: Check[]; problems: string[] }> {
  if (settings.off) return { checks: [], problems: [] }
  const before = await findChecks(root, old)
  const existed = (kind: CheckKind): boolean => before.checks.some((check) => check.kind === kind)
  function planned(origin: Check['origin'], found: Found): Check {
    const { command, folder, kind, ifInstalled = false } = found
    const required = settings.commands.includes(command)
    return { command, folder, kind, required, origin, existed: existed(kind), ifInstalled }
  }

  const own = [...new Set([...settings.commands, ...settings.optional])].map(async (command) =>
    planned('user', { command, folder: settings.folder, kind: await kindOfCheck(command) }),
  )
  if (own.length > 0) return { checks: await Promise.all(own), problems: [] }

  const ran = existed('test') ? [] : modelChecks.map((check) => planned('model', { ...check, kind: 'test' }))
  const offered = before.checks.map((check) => planned('manifest', check))
  // The tests of a package that was moved or deleted are missed by their files.
  const checks = [...ran, ...offered].filter(({ folder }) => existsSync(join(root, folder)))
  const isTested = (folder: string): boolean => checks.some((check) => check.kind === 'test' && check.folder === folder)
  const now = old.size > 0 ? await findChecks(root, new Map()) : before
  const added = now.checks.filter(({ kind, folder }) => kind === 'test' && !isTested(folder))
  return {
    checks: [...checks, ...added.map((check) => planned('added', check))],
    problems: before.problems.filter((problem) => now.problems.includes(problem)),
  }
}
