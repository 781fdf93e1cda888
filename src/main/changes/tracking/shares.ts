import { join } from 'node:path'
import { fields, splitRecord } from '../../git/formats.ts'
import { isolatedGit } from '../../git/run.ts'
import { placeOf, type Written } from '../../shell/writes.ts'
import { isCache, isLog, looksGenerated } from '../snapshots/generated.ts'
import type { FoundEdit } from '../snapshots/snapshot.ts'
import type { SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import { blobsOf, type Edit, isLargeFile } from '../snapshots/states.ts'
import { namedBy, type OpenCall } from './calls.ts'

/** Files are read this many at a time. */
const AT_ONCE = 200

/** Whether a command's text names this change to the absolute path `file`. */
export function namesEdit(writes: Written[], file: string, { after }: Edit): boolean {
  return writes.some((written) => {
    const place = placeOf(file, written)
    if (place === null || place === 'above') return false
    switch (written.effect) {
      case 'replaces':
        return place === 'at'
      case 'removes':
        return after === 'absent'
      // A snapshot may catch a new file half written, so its later changes count too.
      case 'fills':
      case 'adds':
        return after !== 'absent'
    }
  })
}

/** Nobody writes these by hand. Under names such as `build`, someone may be editing a file that is there already. */
const isToolsOwn = ({ path, before }: Edit): boolean =>
  isCache(path) || path.endsWith('.snap') || (before === 'absent' && looksGenerated(path) && !isLog(path))

type ContentTest = (before: Buffer, after: Buffer) => boolean

/** The edits of small files that pass a test of their two contents. */
async function whereContents(snapshots: SnapshotRepository, edits: Edit[], test: ContentTest): Promise<Set<Edit>> {
  const pairOf = ({ before, after }: Edit): string[] => blobsOf([before, after].filter((state) => !isLargeFile(state)))
  const readable = edits.filter((edit) => pairOf(edit).length === 2)
  const passing = new Set<Edit>()
  for (let at = 0; at < readable.length; at += AT_ONCE) {
    const batch = readable.slice(at, at + AT_ONCE)
    const contents = await snapshots.readAll(batch.flatMap(pairOf))
    for (const edit of batch) {
      const [before, after] = pairOf(edit).map((blob) => contents.get(blob))
      if (before && after && test(before, after)) passing.add(edit)
    }
  }
  return passing
}

/** It destroyed nothing. */
const isAppend: ContentTest = (before, after) =>
  after.length > before.length && after.subarray(0, before.length).equals(before)

const withoutLayout = (bytes: Buffer): string => bytes.toString('latin1').replaceAll(/[\s;,()'"\\]+/g, '')

/** It changed only what formatters change, so that nobody's words can be in it. */
const isLayout: ContentTest = (before, after) => withoutLayout(before) === withoutLayout(after)

/** Those that left a file as the repository's HEAD has it, or lacks it. Taking one back loses nothing that git does not hold. */
async function checkoutsAmong(root: string, edits: Edit[]): Promise<Edit[]> {
  if (edits.length === 0) return []
  const records = await isolatedGit(root)(['ls-tree', '-r', '-z', 'HEAD']).then(fields, () => null)
  if (!records) return []
  const head = new Map(records.map(splitRecord).map(({ path, words }) => [path, words[2]]))
  return edits.filter(({ path, after }) => after !== 'uncaptured' && head.get(path) === blobsOf([after])[0])
}

export type Attributed = FoundEdit & { certain: boolean; incidental: boolean }

export interface Share {
  edits: Attributed[]
  /** Earlier edits that only their timing spoke for, of files that have now changed between calls. */
  doubted: Edit[]
}

/** One turn's share in what changes in one folder. A change is certainly the turn's only if something shows it. */
export class Shares {
  readonly #snapshots: SnapshotRepository
  readonly #owner: string
  /** The files that have changed while no call ran. */
  readonly #restless = new Set<string>()
  readonly #inferred = new Map<string, Edit[]>()

  constructor(snapshots: SnapshotRepository, owner: string) {
    this.#snapshots = snapshots
    this.#owner = owner
  }

  /** Of `edits`, made while these `calls` were at work, and perhaps a process that the turn left in the `background`. */
  async of(edits: FoundEdit[], calls: OpenCall[], background: boolean): Promise<Share> {
    const share: Share = { edits: [], doubted: [] }
    const add = (edit: FoundEdit, certain: boolean, own: OpenCall[]): void => {
      const meant = own.some(({ paths, checks }) => paths || (certain && !checks && !looksGenerated(edit.path)))
      share.edits.push({ ...edit, certain, incidental: edit.ignored && !meant })
    }
    const commands = calls.filter(({ paths }) => !paths)
    const named = commands.map((call) => ({ ...call, writes: namedBy(call.command) }))
    const unnamed: FoundEdit[] = []
    for (const edit of edits) {
      const file = join(this.#snapshots.root, edit.path)
      const knowing = calls.filter(({ paths }) => paths?.has(edit.path))
      const naming = knowing.length > 0 ? knowing : named.filter(({ writes }) => namesEdit(writes, file, edit))
      const own = naming.filter(({ owner }) => owner === this.#owner)
      if (own.length > 0) add(edit, own.length === naming.length, own)
      else if (naming.length === 0) unnamed.push(edit)
    }

    const own = commands.filter(({ owner }) => owner === this.#owner)
    if (commands.length === 0) {
      for (const { path } of unnamed) {
        this.#restless.add(path)
        share.doubted.push(...(this.#inferred.get(path) ?? []))
        this.#inferred.delete(path)
      }
    }
    if (own.length === 0) {
      if (background && commands.length === 0) for (const edit of unnamed) add(edit, false, [])
      return share
    }

    const { calm = [], restless = [] } = Object.groupBy(unnamed, ({ path }) =>
      this.#restless.has(path) ? 'restless' : 'calm',
    )
    // Someone else's log. Any other change stays on record, so that it can be taken back.
    const grown = background ? new Set() : await whereContents(this.#snapshots, restless, isAppend)
    for (const edit of restless) if (!grown.has(edit)) add(edit, false, own)

    const alone = own.length === commands.length
    const timed = alone && calm.length > 0 ? own.filter(({ checks }) => !checks) : []
    const brief = (await Promise.all(timed.map(async ({ isBrief }) => isBrief?.()))).includes(true)
    const isSlow = (kind: 'formats' | 'checksOut'): boolean =>
      alone && !brief && own.some(({ command }) => command?.[kind])
    const shown = new Set([
      ...(isSlow('formats') ? await whereContents(this.#snapshots, calm, isLayout) : []),
      ...(isSlow('checksOut') ? await checkoutsAmong(this.#snapshots.root, calm) : []),
    ])
    for (const edit of calm) {
      const certain = alone && (brief || isToolsOwn(edit) || shown.has(edit))
      if (certain) this.#inferred.set(edit.path, [...(this.#inferred.get(edit.path) ?? []), edit])
      add(edit, certain, own)
    }
    return share
  }
}
