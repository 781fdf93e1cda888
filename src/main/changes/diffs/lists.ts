import { resolve } from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import { limits } from '../../../shared/limits.ts'
import type { ChangedFile, ChangeList, FileDiff } from '../../../shared/review.ts'
import type { Environment } from '../../system/environment.ts'
import { byPath } from '../../system/paths.ts'
import { netEdit } from '../snapshots/replay.ts'
import type { SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import { type Edit, type FileState, isLargeFile, sameState } from '../snapshots/states.ts'
import { blobIn, type Candidate, type Listed } from './change.ts'
import { commitFiles, type Committer } from './commit.ts'
import { describe } from './describe.ts'
import { diffOf, editsToRevert } from './file-diff.ts'
import { uncommittedIn } from './uncommitted.ts'

export interface EditGroup {
  snapshots: SnapshotRepository
  /** Oldest first. A path may repeat. */
  edits: (Edit & { certain: boolean })[]
}

/** No content is remembered, only names and blob ids. */
const mostRemembered = 10 * limits.listedFiles

/** Lists changed files, and remembers what each id stood for, so that an action applies to what the user saw. */
export class ChangeLists {
  readonly #listed = new Map<string, Listed>()

  async ofEdits(groups: EditGroup[], projectRoot: string): Promise<ChangeList & { added: number; removed: number }> {
    const described = groups.map(async (group) => describe(group.snapshots, await netChanges(group), projectRoot))
    const all = (await Promise.all(described)).flat()
    const sum = (count: 'added' | 'removed'): number => all.reduce((total, { file }) => total + file[count], 0)
    const counts = { total: all.length, added: sum('added'), removed: sum('removed') }
    return { files: this.#remember(all), problem: null, ...counts }
  }

  async uncommitted(snapshots: SnapshotRepository, environment: Environment): Promise<ChangeList> {
    try {
      const { candidates, unlisted, problem } = await uncommittedIn(snapshots, environment)
      const all = await describe(snapshots, candidates, snapshots.root)
      return { files: this.#remember(all), total: all.length + unlisted, problem }
    } catch (error) {
      if (error instanceof Refusal) return { files: [], total: 0, problem: error.message }
      throw error
    }
  }

  async read(id: string): Promise<FileDiff> {
    return diffOf(this.#find(id))
  }

  async toRevert(id: string, hunk: number | null, owner: string) {
    const listed = this.#find(id)
    return { snapshots: listed.snapshots, edits: await editsToRevert(listed, hunk, owner) }
  }

  /** The user's own config and hooks apply. Returns the short revision. */
  async commit(ids: string[], message: string, committer: Committer): Promise<string> {
    const chosen = [...new Set(ids)].map((id) => this.#find(id))
    const snapshots = chosen[0]?.snapshots
    if (!snapshots) throw new Refusal('Choose at least one file to commit.')
    if (message.trim() === '') throw new Refusal('Write a commit message first.')
    const parts = chosen.flatMap((each) => each.parts)
    const root = resolve(committer.repository.top, committer.repository.prefix)
    if (chosen.some((each) => each.snapshots.root !== root) || parts.some(({ standing }) => !standing)) {
      throw new Refusal("Only files from one project's uncommitted changes can be committed.")
    }
    return commitFiles(snapshots, parts, message, committer)
  }

  /** A rename has two: the deletion, then the addition. */
  partsOf(id: string): Candidate[] {
    return this.#find(id).parts
  }

  #find(id: string): Listed {
    const listed = this.#listed.get(id)
    if (!listed) throw new Refusal('That file is no longer in a list of changes. Open the changes again.')
    return listed
  }

  #remember(all: Listed[]): ChangedFile[] {
    const shown = all.toSorted((a, b) => byPath(a.file, b.file)).slice(0, limits.listedFiles)
    for (const listed of shown) {
      this.#listed.delete(listed.file.id)
      this.#listed.set(listed.file.id, listed)
    }
    for (const id of this.#listed.keys()) {
      if (this.#listed.size <= mostRemembered) break
      this.#listed.delete(id)
    }
    return shown.map(({ file }) => file)
  }
}

async function netChanges({ snapshots, edits }: EditGroup): Promise<Candidate[]> {
  const candidates: Candidate[] = []
  for (const ofPath of Map.groupBy(edits, ({ path }) => path).values()) {
    const net = await netEdit(snapshots, ofPath)
    if (!net || (net.before !== 'uncaptured' && sameState(net.before, net.after))) continue
    const certain = ofPath.every((edit) => edit.certain)
    const version = (state: FileState) => ({ path: net.path, state, shown: isLargeFile(state) ? null : blobIn(state) })
    candidates.push({ before: version(net.before), after: version(net.after), certain, standing: null })
  }
  return candidates
}
