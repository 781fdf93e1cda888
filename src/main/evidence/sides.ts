import { Refusal } from '../../shared/errors.ts'
import type { Side } from '../../shared/evidence.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import { blobOf } from '../changes/snapshots/object-store.ts'
import type { SnapshotRepository } from '../changes/snapshots/snapshot-repository.ts'
import { blobsOf, type Edit, type FileState } from '../changes/snapshots/states.ts'
import { fileModes, rawChanges } from '../git/formats.ts'
import { readSmallBlobs } from '../git/objects.ts'
import type { ViewFile } from '../sandbox/views/view.ts'
import { digestOf } from '../system/digest.ts'
import { type Split, splitChange } from './checks/test-files.ts'
import type { Check } from './plan.ts'
import type { Run } from './records.ts'

/** A changed file with its contents, each null where it is absent or was not captured. */
export type ChangedFile = Edit & Split & { old: Buffer | null; present: Buffer | null }

const MOST_BYTES = 256 * 1024 * 1024

export async function readChange(snapshots: SnapshotRepository, edits: Edit[]): Promise<ChangedFile[]> {
  const blobs = new Set(blobsOf(edits.flatMap(({ before, after }) => [before, after])))
  const contents = await readSmallBlobs(
    (...call) => snapshots.git(...call),
    [...blobs],
    limits.snapshotFile,
    MOST_BYTES,
  )
  if (contents.size < blobs.size)
    throw new Refusal(`The changed files hold more than ${formatSize(MOST_BYTES)}, or their snapshots are gone.`)
  const bytesOf = (state: FileState): Buffer | null =>
    typeof state === 'string' ? null : (contents.get(state.blob) ?? null)
  return edits.map((edit) => {
    const [old, present] = [bytesOf(edit.before), bytesOf(edit.after)]
    return { ...edit, ...splitChange(edit.path, old, present), old, present }
  })
}

const isIn = (folder: string, path: string): boolean => folder === '' || path.startsWith(`${folder}/`)

/** Rust's tests, doctests and Vitest's in-source tests lie in files that are code all the same. */
const holdsCodeToo = ({ path, present }: ChangedFile): boolean =>
  path.endsWith('.rs') || Boolean(present?.includes(path.endsWith('.py') ? '>>>' : 'import.meta.vitest'))

/** The change as one check sees it, in its `run`. `scripts` drive it, and `others` are the folders of the other checks. */
export function changeFor(
  check: Check,
  run: Run,
  change: ChangedFile[],
  scripts: string[],
  others: string[],
): ChangedFile[] {
  const named = new Set(run.tests.map(({ file }) => file))
  const isAnothers = (path: string): boolean =>
    !isIn(check.folder, path) && others.some((folder) => folder !== '' && isIn(folder, path))
  return change.map((file): ChangedFile => {
    if (file.role === 'code' && named.has(file.path) && !holdsCodeToo(file)) return { ...file, role: 'test' }
    if (scripts.includes(file.path)) return file.role === 'code' ? { ...file, role: 'settings' } : file
    // To a linter or a type checker, tests are code like any other.
    const isCode = isAnothers(file.path) || (file.role === 'test' && check.kind !== 'test')
    return isCode ? { ...file, role: 'code' } : file
  })
}

/** What a private view must replace in the present files to show one side. */
export function filesOf(side: Exclude<Side, 'check'>, change: ChangedFile[]): ViewFile[] {
  return change.flatMap((file): ViewFile[] => {
    const { path, before, old } = file
    if (before === 'uncaptured') return []
    const mode = before === 'absent' ? 'file' : before.mode
    if (file.role === 'both' && side !== 'old')
      return [
        { path, content: { mode, bytes: side === 'oldCode' ? file.oldCodeNewSettings : file.newCodeOldSettings } },
      ]
    const goesBack = side === 'old' || (file.role === 'code') === (side === 'oldCode')
    return goesBack ? [{ path, content: old && { mode, bytes: old } }] : []
  })
}

/**
 * Names the files that a view shows by how they differ from the snapshot `reference`. So the old files keep their name
 * from turn to turn, and no tree has to be written for them.
 */
export async function nameOfView(
  snapshots: SnapshotRepository,
  reference: string,
  tree: string,
  files: ViewFile[],
  change: Edit[],
) {
  const moved =
    reference === tree
      ? []
      : rawChanges(await snapshots.git(['diff-tree', '-r', '--raw', '-z', '--no-renames', reference, tree]))
  const stateOf = (mode: string | undefined, blob: string | undefined): string => (mode ? `${mode} ${blob}` : '')
  const then = new Map(
    change.map(({ path, after }) => [path, typeof after === 'string' ? '' : stateOf(after.mode, after.blob)]),
  )
  const shown = new Map<string, string>()
  for (const { path, modes, blobs } of moved) {
    then.set(path, stateOf(fileModes[modes[0] ?? ''], blobs[0]))
    shown.set(path, stateOf(fileModes[modes[1] ?? ''], blobs[1]))
  }
  for (const { path, content } of files) shown.set(path, content ? stateOf(content.mode, blobOf(content.bytes)) : '')
  const differing = [...shown].filter(([path, state]) => state !== then.get(path))
  return digestOf(reference, differing.map((entry) => entry.join('\0')).sort())
}
