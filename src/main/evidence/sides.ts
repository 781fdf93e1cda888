import { Refusal } from '../../shared/errors.ts'
import type { Side } from '../../shared/evidence.ts'
import { blobOf } from '../changes/snapshots/object-store.ts'
import { fileModes, rawChanges } from '../git/formats.ts'
import type { ViewFile } from '../sandbox/views/view.ts'
import { digestOf } from '../system/digest.ts'
import type { ChangedFile } from './change.ts'
import type { CheckedFiles } from './checked-files.ts'
import type { RunSide, Subject } from './comparisons.ts'
import type { CheckContext } from './context.ts'
import type { KeptRuns } from './kept-runs.ts'
import { runCheck } from './run-check.ts'

const isIn = (folder: string, path: string): boolean => folder === '' || path.startsWith(`${folder}/`)

/** Rust's tests, doctests and Vitest's in-source tests lie in files that are code all the same. */
const holdsCodeToo = ({ path, present }: ChangedFile): boolean =>
  path.endsWith('.rs') || Boolean(present?.includes(path.endsWith('.py') ? '>>>' : 'import.meta.vitest'))

export type CheckRun = Pick<Subject, 'check' | 'inspection' | 'run'>

/** The change as one check sees it. `folders` are those of all the checks. */
export function changeFor({ check, inspection, run }: CheckRun, change: ChangedFile[], folders: string[]) {
  const named = new Set(run.tests.map(({ file }) => file))
  const isAnothers = (path: string): boolean =>
    !isIn(check.folder, path) && folders.some((folder) => folder !== '' && isIn(folder, path))
  return change.map((file): ChangedFile => {
    if (file.role === 'code' && named.has(file.path) && !holdsCodeToo(file)) return { ...file, role: 'test' }
    if (inspection.scripts.includes(file.path)) return file.role === 'code' ? { ...file, role: 'settings' } : file
    // To a linter or a type checker, tests are code like any other.
    const isCode = isAnothers(file.path) || (file.role === 'test' && check.kind !== 'test')
    return isCode ? { ...file, role: 'code' } : file
  })
}

/** What a private view must put in the place of a changed file to show one side. */
function replacement(side: Side | 'control', file: ChangedFile): ViewFile[] {
  const { path, before, old } = file
  if (before === 'uncaptured' || side === 'control') return []
  const mode = before === 'absent' ? 'file' : before.mode
  if (file.role === 'both' && side !== 'old')
    return [{ path, content: { mode, bytes: side === 'oldCode' ? file.oldCodeNewSettings : file.newCodeOldSettings } }]
  const goesBack = side === 'old' || (file.role === 'code') === (side === 'oldCode')
  return goesBack ? [{ path, content: old && { mode, bytes: old } }] : []
}

/**
 * Names the files that a view shows by how they differ from the thread's reference snapshot. So the old files keep
 * their name from turn to turn, and no tree has to be written for them.
 */
async function nameOfView({ store, threadId, tracker }: CheckContext, checked: CheckedFiles, files: ViewFile[]) {
  const tree = checked.tree ?? ''
  const stored = store.checkMemory.of(threadId).reference ?? tree
  const args = ['diff-tree', '-r', '--raw', '-z', '--no-renames', stored, tree]
  const moved = stored === tree ? [] : await tracker.snapshots.git(args).then(rawChanges, () => null)
  // A reference that was cleared with the snapshots gives way to a new one.
  const reference = moved ? stored : tree
  store.checkMemory.update(threadId, { reference })

  const stateOf = (mode: string | undefined, blob: string | undefined): string => (mode ? `${mode} ${blob}` : '')
  const [then, shown] = [new Map<string, string>(), new Map<string, string>()]
  for (const { path, after } of checked.change)
    then.set(path, typeof after === 'string' ? '' : stateOf(after.mode, after.blob))
  for (const { path, modes, blobs } of moved ?? []) {
    then.set(path, stateOf(fileModes[modes[0] ?? ''], blobs[0]))
    shown.set(path, stateOf(fileModes[modes[1] ?? ''], blobs[1]))
  }
  for (const { path, content } of files) shown.set(path, content ? stateOf(content.mode, blobOf(content.bytes)) : '')
  const differing = [...shown].filter(([path, state]) => state !== then.get(path))
  return digestOf(reference, differing.map((entry) => entry.join('\0')).sort())
}

/** Gives a side's kept run if there is one, or else a new one. */
export function sideRunner(
  context: CheckContext,
  checked: CheckedFiles,
  kept: KeptRuns,
  { check, run: own, changed }: Subject,
  likeInView: boolean,
): RunSide {
  return async (side, again) => {
    const files = side === 'check' ? undefined : changed.all.flatMap((file) => replacement(side, file))
    const name = `${files ? await nameOfView(context, checked, files) : own.id} ${again}`
    // Once the tests have all passed in a view, it is known that they can.
    const isTrial = side === 'control' && likeInView
    const known = (await kept.find(check, name)) ?? (isTrial ? await kept.find(check, side) : null)
    if (known) return known
    const run = await runCheck(context, check, { files, usualMs: own.durationMs })
    // A view shows the present files through its gaps.
    if (!(await checked.areSteady())) throw new Refusal('The files changed during the comparisons.')
    kept.keep(check, isTrial && run.exitCode === 0 && !run.copied ? side : name, run, files !== undefined)
    return run
  }
}
