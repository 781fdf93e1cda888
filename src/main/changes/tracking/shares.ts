import { looksGenerated } from '../snapshots/generated.ts'
import type { FoundEdit } from '../snapshots/snapshot.ts'
import type { SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import type { Edit } from '../snapshots/states.ts'
import { appendsAmong, checkoutsAmong, isToolsOwn, layoutsAmong } from './authorship.ts'

export type Attributed = FoundEdit & { certain: boolean; incidental: boolean }

/** A call in progress that can write. */
export interface Writer {
  /** The turn's owner. Null when Warrant writes for the user, as in an undo. */
  owner: string | null
  /** The files, where they are known. A command could write any. */
  paths: ReadonlySet<string> | null
  /** It only runs checks, which seldom write anything but generated files: any other edit may well be the user's. */
  checks?: boolean
  formats?: boolean
  checksOut?: boolean
  /** Whether its text names the change. */
  names?: (edit: Edit) => boolean
  isBrief?: () => boolean
}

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

  /** Of `edits`, made while these `writers` were at work, and perhaps a process that the turn left in the `background`. */
  async of(edits: FoundEdit[], writers: Writer[], background: boolean): Promise<Share> {
    const share: Share = { edits: [], doubted: [] }
    const add = (edit: FoundEdit, certain: boolean, own: Writer[]): void => {
      const meant = own.some(({ paths, checks }) => paths || (certain && !checks && !looksGenerated(edit.path)))
      share.edits.push({ ...edit, certain, incidental: edit.ignored && !meant })
    }
    const commands = writers.filter(({ paths }) => !paths)
    const unnamed: FoundEdit[] = []
    for (const edit of edits) {
      const knowing = writers.filter(({ paths }) => paths?.has(edit.path))
      const naming = knowing.length > 0 ? knowing : commands.filter(({ names }) => names?.(edit))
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
    const grown = background ? new Set() : await appendsAmong(this.#snapshots, restless)
    for (const edit of restless) if (!grown.has(edit)) add(edit, false, own)

    const alone = own.length === commands.length
    const brief = own.some(({ checks, isBrief }) => !checks && isBrief?.())
    const isSlow = (kind: 'formats' | 'checksOut'): boolean => alone && !brief && own.some((writer) => writer[kind])
    const shown = new Set([
      ...(isSlow('formats') ? await layoutsAmong(this.#snapshots, calm) : []),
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
