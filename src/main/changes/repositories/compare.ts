import { mkdir, readdir } from 'node:fs/promises'
import { basename, dirname, join, relative } from 'node:path'
import type { ChangeOf, RepositoryChange } from '../../../shared/repositories.ts'
import type { Contents } from '../../git/contents.ts'
import { terminated } from '../../git/formats.ts'
import { gitIn, ScratchRepository } from '../../git/scratch-repository.ts'
import { isInside } from '../../system/paths.ts'
import { nameFor } from '../snapshots/object-store.ts'
import type { SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import type { Backup } from './backup.ts'
import { describe, type Description, type Found, sampleOf } from './describe.ts'
import { type FileToKeep, keepFiles, type Kept, objectFile } from './kept.ts'
import { RepositoryMoves } from './moves.ts'
import { differing, holds, type Recorded, type Span, type State } from './record.ts'
import { holdsState, Replay } from './replay.ts'

const SETTINGS = /^(config|shallow|info\/(exclude|attributes|sparse-checkout)|objects\/info\/alternates|hooks\/.+)$/
/** Git itself never deletes these. What lies above the git folder is a checkout's `.git` file. */
const LASTING = /^(config|info\/(exclude|attributes)|objects\/info\/alternates|\.\.\/.+)$/
const HOOK = /^hooks\/(?!.*\.sample$)/

/** What befell a repository's own files, beyond what git does to them. */
export interface Loss {
  how: ChangeOf<'repository-lost'>['how']
  /** Nothing of what it held can be relied on any more. */
  total: boolean
  span: Span
  paths: string[]
}

/** For a span after which git cannot read the repository, or finds one of another kind. */
function ruinIn(span: Span): Loss {
  const remains = span.to.listing.some(([path]) => /^(HEAD$|packed-refs$|refs\/|reftable\/)/.test(path))
  return { how: remains ? 'damaged' : 'deleted', total: true, span, paths: differing(span.from, span.to) }
}

/** For a span after which it can. */
function lossIn(span: Span): Loss | null {
  const { from, to } = span
  const changed = differing(from, to)
  if (from.identity !== to.identity && changed.includes('config'))
    return { how: 'replaced', total: true, span, paths: changed.filter((path) => SETTINGS.test(path)) }
  const [had, has] = [new Set(from.listing.map(([path]) => path)), new Set(to.listing.map(([path]) => path))]
  const lost = changed.filter((path) => had.has(path) && (HOOK.test(path) || (LASTING.test(path) && !has.has(path))))
  if (lost.length === 0) return null
  // A linked worktree that was removed needs its place in the git folder back too.
  const ofRemovedWorktree = (path: string): boolean => {
    const entry = /^worktrees\/[^/]+/.exec(path)?.[0]
    return entry !== undefined && !holds(to, `${entry}/HEAD`)
  }
  const entries = lost.some((path) => path.startsWith('../')) ? changed.filter(ofRemovedWorktree) : []
  return { how: 'damaged', total: false, span, paths: [...lost, ...entries] }
}

/** Each file as it was before it was first lost. After a total loss the files are another repository's. */
function filesOf(losses: Loss[], backup: Backup): FileToKeep[] {
  const files = new Map<string, FileToKeep>()
  for (const { span, paths, total } of losses) {
    const wanted = new Set(paths)
    const left = new Map(span.to.listing.map(([path, stamp]) => [path, stamp]))
    for (const [path, stamp, mode] of span.from.listing.filter(([each]) => wanted.has(each))) {
      const file = files.get(path) ?? { path, mode, source: backup.copyOf(path, stamp) }
      files.set(path, { ...file, left: left.get(path) ?? null })
    }
    if (total) break
  }
  return [...files.values()]
}

const INDEX = /^(worktrees\/[^/]+\/)?(index|sharedindex\.\w+)$/

interface Means {
  backup: Backup
  /** Of all the turn's repositories. */
  backups: Backup[]
  snapshots: SnapshotRepository
  owner: string
}

const isMove = ({ from, to }: Span): boolean => from.gitFolder !== to.gitFolder
const isNews = (span: Span): boolean =>
  isMove(span) || lossIn(span) !== null || differing(span.from, span.to).some(holdsState)

/** Adds a span to the moves, and says what it did to the repository's own files. */
async function follow(span: Span, moves: RepositoryMoves, replay: Replay): Promise<Loss | null> {
  const { from, to, evidence } = span
  if (!holds(from, 'HEAD')) return null
  const changed = differing(from, to)
  const state = changed.filter(holdsState)
  if (state.length === 0) return lossIn(span)
  if (state.every((path) => INDEX.test(path)) && (await replay.hasSameEntries(span).catch(() => false)))
    return lossIn(span)
  if (!holds(to, 'HEAD')) return ruinIn(span)
  if ((await replay.objectFormat(from)) !== (await replay.objectFormat(to))) return ruinIn(span)
  const before = await replay.contents(from)
  const after = await replay.contents(to).catch(() => null)
  if (!after) return ruinIn(span)
  moves.add(before, after, { evidence, fetched: changed.some((path) => basename(path) === 'FETCH_HEAD') })
  return lossIn(span)
}

/** Whether some object that a ref or the index leads to is missing. */
async function lacksObjects(gitFolder: string, { empty }: ScratchRepository): Promise<boolean> {
  const git = gitIn(gitFolder, empty)
  const checked = git(['rev-list', '--objects', '--quiet', '--all', '--indexed-objects', '--missing=allow-promisor'])
  return (await checked.catch(() => null)) === null
}

/** All that a repository held, as if each part had been deleted on its own. Null if git could not read it even then. */
async function everythingIn(state: State, replay: Replay): Promise<Description | null> {
  const contents = await replay.contents(state).catch(() => null)
  if (!contents) return null
  const nothing: Contents = { refs: new Map(), stash: [], checkouts: new Map() }
  for (const [entry, { head }] of contents.checkouts)
    nothing.checkouts.set(entry, { head, entries: new Map(), sparse: new Set(), staged: new Set() })
  const moves = new RepositoryMoves(() => true)
  moves.add(contents, nothing, { evidence: 'sure', fetched: false })
  return describe(moves, replay.scratch)
}

/** Leaves out what is likely to stay in the repository. Another local branch may be the next to go. */
async function packOf(needed: string[], { last, checkouts }: RepositoryMoves, scratch: ScratchRepository) {
  const wanted = await scratch.existing(needed)
  if (wanted.length === 0) return []
  const lasting = await scratch.existing([
    ...[...last].flatMap(([ref, id]) => (/^refs\/(remotes|tags)\//.test(ref) ? id : [])),
    ...[...checkouts.values()].flatMap((checkout) => checkout.last.commit ?? []),
  ])
  const input = terminated([...wanted, ...lasting.map((id) => `^${id}`)], '\n')
  const folder = join(scratch.folder, 'objects/pack')
  await mkdir(folder, { recursive: true })
  const packing = ['pack-objects', '-q', '--revs', '--non-empty', '--missing=allow-any', join(folder, 'pack')]
  await scratch.git(packing, { input })
  return (await readdir(folder)).map((name) => objectFile(scratch.folder, `objects/pack/${name}`))
}

function shownFolder(root: string, folder: string): string {
  if (isInside(folder, root)) return ''
  return isInside(root, folder) ? relative(root, folder).replaceAll('\\', '/') : folder
}

/** What a turn did to one repository. Whatever an undo needs goes to the owner, so that the backup is free to forget. */
export async function changesIn(recorded: Recorded, means: Means): Promise<RepositoryChange[]> {
  const { backup, backups, snapshots, owner } = means
  const { spans, latest, checkouts, origin } = recorded
  const gone = [...backup.gone].filter((path) => !backup.stale.has(path))
  if (!latest || (gone.length === 0 && !spans.some(isNews))) return []
  const { root } = snapshots
  const top = checkouts[0]?.top ?? origin
  const repository = shownFolder(root, top)
  const completed = (found: Found[], blob = ''): RepositoryChange[] =>
    found.map((change, at) => ({ ...change, id: nameFor(`${blob} ${at}`), repository, kept: blob }))

  return ScratchRepository.with(snapshots.warrantHome, async (scratch) => {
    const replay = new Replay(scratch, recorded, backup, backups)
    const moves = new RepositoryMoves()
    const losses: Loss[] = []
    for (const span of spans) {
      const loss = await follow(span, moves, replay).catch((error: unknown) => {
        if (!losses.some(({ total }) => total)) throw error
      })
      if (loss) losses.push(loss)
    }
    const { changes, indexes, needed } = await describe(moves, scratch)
    const total = losses.filter((loss) => loss.total)
    const broken =
      total.length === 0 && gone.length > 0 && holds(latest, 'HEAD') && (await lacksObjects(latest.gitFolder, scratch))
    // A repository that was replaced is kept whole below.
    const pack = total[0]?.how === 'replaced' ? [] : await packOf(needed, moves, scratch)

    let lost: Kept['lost'] = null
    if (broken || losses.length > 0) {
      const objects = broken || total.length > 0 ? gone.map((path) => objectFile(backup.folder, path)) : []
      const files = [...filesOf(losses, backup), ...objects]
      const held: Description[] = []
      for (const { span } of total)
        held.push(...[await everythingIn(span.from, replay)].filter((each) => each !== null))
      lost = {
        objectFormat: await replay.objectFormat(losses[0]?.span.from ?? latest),
        files: await keepFiles(snapshots, owner, files),
        changes: completed(held.flatMap((each) => each.changes)),
        indexes: held.flatMap((each) => each.indexes),
      }
      const certain = losses.every(({ span }) => span.evidence !== 'unknown')
      const names = sampleOf(files.map(({ path }) => shownFolder(top, join(origin, path))))
      changes.push({ kind: 'repository-lost', certain, how: total[0]?.how ?? 'damaged', files: names })
    }

    const [gitFolder, moved] = [spans[0]?.from.gitFolder ?? latest.gitFolder, spans.find(isMove)]
    // A submodule's git folder moves with the one that holds it.
    if (moved && basename(latest.gitFolder) === '.git' && gitFolder !== latest.gitFolder) {
      const to = shownFolder(root, dirname(latest.gitFolder))
      changes.push({ kind: 'repository-moved', certain: moved.evidence === 'sure', to })
    }
    if (changes.length === 0) return []
    const places = { gitFolder: relative(root, gitFolder), movedTo: relative(root, latest.gitFolder) }
    const kept: Kept = { owner, ...places, pack: await keepFiles(snapshots, owner, pack), indexes, lost }
    return completed(changes, await snapshots.store(Buffer.from(JSON.stringify(kept)), owner))
  })
}
