import { existsSync } from 'node:fs'
import { copyFile, link, mkdir, readdir, rm, writeFile } from 'node:fs/promises'
import { basename, dirname, join, relative, resolve } from 'node:path'
import type { RepositoryChange } from '../../../shared/repositories.ts'
import { terminated } from '../../git/formats.ts'
import { isInside } from '../../sandbox/paths.ts'
import { inBatches } from '../snapshots/disk.ts'
import type { Shadow } from '../snapshots/shadow.ts'
import { nameFor } from '../snapshots/vault.ts'
import { type CheckoutContents, type Contents, listIndex, readContents } from './contents.ts'
import { Description, type Found, sampleOf } from './describe.ts'
import { keepFiles, type Kept, type KeptFile } from './kept.ts'
import { filesOf, type Loss, lossIn, ruinIn } from './losses.ts'
import { isLink, type Mirror } from './mirror.ts'
import { RepositoryMoves } from './moves.ts'
import { differing, holds, type Recorded, type Span, type State } from './record.ts'
import { gitIn, Scratch, textIfAny } from './scratch.ts'

/** The files that hold refs, the stash and indexes. */
const STATE = /^(worktrees\/[^/]+\/)?(HEAD|index|sharedindex\.\w+|packed-refs|refs\/.+|reftable\/.+|logs\/refs\/stash)$/
const INDEX = /^(worktrees\/[^/]+\/)?(index|sharedindex\.\w+)$/

interface Means {
  mirror: Mirror
  /** Of all the turn's repositories, since one may borrow from another. */
  mirrors: Mirror[]
  shadow: Shadow
  keeper: string
}

/** Lets git read a repository as it was at one moment after another. */
class Replay {
  readonly scratch: Scratch
  readonly #recorded: Recorded
  readonly #means: Means
  #shown: State | null = null
  #shallow = ''

  constructor(scratch: Scratch, recorded: Recorded, means: Means) {
    this.scratch = scratch
    this.#recorded = recorded
    this.#means = means
  }

  /** Returns the checkouts that it had. */
  async show(state: State): Promise<string[]> {
    const { mirror, mirrors } = this.#means
    const at = (path: string): string => join(this.scratch.folder, path)
    const changed = new Set(this.#shown ? differing(this.#shown, state) : state.listing.map(([path]) => path))
    if (this.#shown)
      await inBatches(
        [...changed].filter((path) => STATE.test(path)),
        (path) => rm(at(path), { recursive: true, force: true }),
      )
    this.#shown = state
    const files = state.listing.filter(([path]) => STATE.test(path) && changed.has(path))
    for (const folder of new Set(files.map(([path]) => dirname(at(path))))) await mkdir(folder, { recursive: true })
    await inBatches(files, async ([path, stamp, mode]) => {
      const copy = mirror.copyOf(path, stamp)
      if (!isLink(mode)) return link(copy, at(path)).catch(() => copyFile(copy, at(path)))
      // How git once wrote HEAD. Any other link leads out of the record.
      const target = await textIfAny(copy)
      if (target.startsWith('refs/')) await writeFile(at(path), `ref: ${target}\n`)
    })

    const textOf = async (wanted: string): Promise<string> => {
      const [path, stamp] = state.listing.find(([each]) => each === wanted) ?? []
      return path && stamp ? textIfAny(mirror.copyOf(path, stamp)) : ''
    }
    const own = join(this.#recorded.latest?.gitFolder ?? state.gitFolder, 'objects')
    const borrowed = (await textOf('objects/info/alternates')).split('\n').filter(Boolean)
    this.#shallow += await textOf('shallow')
    await this.scratch.configure(await textOf('config'), {
      reftable: holds(state, 'reftable/tables.list'),
      objects: [
        ...[mirror, ...mirrors].map(({ folder }) => join(folder, 'objects')),
        own,
        ...borrowed.map((line) => resolve(own, line)),
      ],
      shallow: this.#shallow,
    })
    const entries = this.#recorded.checkouts
      .map(({ entry }) => entry)
      .filter((entry) => holds(state, entry ? `${entry}/HEAD` : 'HEAD'))
    for (const entry of entries.filter(Boolean)) await writeFile(at(`${entry}/commondir`), '../..\n')
    return entries
  }

  async contents(state: State): Promise<Contents> {
    return readContents(this.scratch.git, await this.show(state))
  }

  /** `git status` writes the index anew with the same entries, so this is asked far more often than the rest. */
  async hasSameEntries({ from, to }: Span): Promise<boolean> {
    const listed = async (state: State): Promise<Buffer> => {
      const entries = await this.show({
        ...state,
        listing: state.listing.filter(([path]) => !path.startsWith('refs/')),
      })
      return Buffer.concat(await Promise.all(entries.map((entry) => listIndex(this.scratch.git, { entry }))))
    }
    return (await listed(from)).equals(await listed(to))
  }
}

/** Whether some object that a ref or the index leads to is missing. */
async function lacksObjects(gitFolder: string, { empty }: Scratch): Promise<boolean> {
  const check = ['rev-list', '--objects', '--quiet', '--all', '--indexed-objects', '--missing=allow-promisor']
  return gitIn(
    gitFolder,
    empty,
  )(check).then(
    () => false,
    () => true,
  )
}

async function keepPack(
  scratch: Scratch,
  needed: string[],
  tips: Iterable<string>,
  { shadow, keeper }: Means,
): Promise<KeptFile[]> {
  const wanted = await scratch.existing(needed)
  if (wanted.length === 0) return []
  const input = terminated([...wanted, ...(await scratch.existing(tips)).map((id) => `^${id}`)], '\n')
  await scratch.git(
    [
      'pack-objects',
      '--quiet',
      '--revs',
      '--non-empty',
      '--missing=allow-any',
      join(scratch.folder, 'objects/pack/pack'),
    ],
    { input },
  )
  const names = (await readdir(join(scratch.folder, 'objects/pack'))).filter((name) => /\.(pack|idx)$/.test(name))
  const paths = names.map((name) => `objects/pack/${name}`)
  return keepFiles(
    shadow,
    keeper,
    paths.map((path) => ({ path, mode: 0o100444, left: null, source: join(scratch.folder, path) })),
  )
}

/** Adds up the spans, and finds the first in which the repository's own files were lost. */
async function follow(spans: Span[], replay: Replay): Promise<{ moves: RepositoryMoves; loss: Loss | null }> {
  const moves = new RepositoryMoves()
  let loss: Loss | null = null
  for (const span of spans) {
    const changed = differing(span.from, span.to)
    const state = changed.filter((path) => STATE.test(path))
    const onlyIndexes = state.every((path) => INDEX.test(path))
    if (state.length > 0 && !(onlyIndexes && (await replay.hasSameEntries(span).catch(() => false)))) {
      const from = await replay.contents(span.from).catch((error: unknown) => (loss ? null : Promise.reject(error)))
      if (!from) continue
      const to = await replay.contents(span.to).catch(() => null)
      if (to)
        moves.add(from, to, {
          evidence: span.evidence,
          fetched: changed.some((path) => basename(path) === 'FETCH_HEAD'),
        })
      else if (!loss?.total) loss = ruinIn(span)
    }
    loss ??= lossIn(span)
  }
  return { moves, loss }
}

/** All that a repository held, as if each part had been deleted on its own. */
async function everythingIn(state: State, replay: Replay): Promise<Description> {
  const contents = await replay.contents(state)
  const emptied = [...contents.checkouts].map(([entry, { head }]): [string, CheckoutContents] => [
    entry,
    { head, entries: new Map(), sparse: new Set(), staged: new Set() },
  ])
  const moves = new RepositoryMoves(() => true)
  moves.add(contents, { refs: new Map(), stash: [], checkouts: new Map(emptied) }, { evidence: 'sure', fetched: false })
  return Description.of(moves, replay.scratch)
}

function shownFolder(root: string, folder: string): string {
  if (isInside(folder, root)) return ''
  return isInside(root, folder) ? relative(root, folder).replaceAll('\\', '/') : folder
}

/** What a turn did to one repository. Whatever an undo needs goes to the keeper, so that the mirror is free to forget. */
export async function changesIn(recorded: Recorded, means: Means): Promise<RepositoryChange[]> {
  const { mirror, shadow, keeper } = means
  const { spans, latest, checkouts, origin } = recorded
  const gone = [...mirror.gone].filter((path) => !mirror.stale.has(path))
  const isNews = (span: Span): boolean =>
    span.from.gitFolder !== span.to.gitFolder ||
    lossIn(span) !== null ||
    differing(span.from, span.to).some((path) => STATE.test(path))
  if (!latest || (gone.length === 0 && !spans.some(isNews))) return []

  const scratch = await Scratch.create(dirname(mirror.folder))
  try {
    const replay = new Replay(scratch, recorded, means)
    const followed = await follow(spans, replay)
    const { changes, indexes, needed } = await Description.of(followed.moves, scratch)
    const stands = holds(latest, 'HEAD') && existsSync(latest.gitFolder)
    const broken = gone.length > 0 && stands && (await lacksObjects(latest.gitFolder, scratch))
    const unchanged: Span = { from: latest, to: latest, evidence: 'likely' }
    const loss =
      followed.loss ?? (broken ? ({ how: 'damaged', total: false, span: unchanged, paths: [] } satisfies Loss) : null)

    const top = checkouts[0]?.top ?? origin
    const repository = shownFolder(shadow.root, top)
    const whole = (found: Found[], blob: string): RepositoryChange[] =>
      found.map((change, at) => ({
        ...change,
        id: nameFor(`${blob} ${at}`),
        repository,
        kept: { root: shadow.root, blob },
      }))
    const kept: Kept = {
      keeper,
      gitFolder: relative(shadow.root, spans[0]?.from.gitFolder ?? latest.gitFolder),
      movedTo: relative(shadow.root, latest.gitFolder),
      pack: [],
      indexes,
      lost: null,
    }

    if (loss) {
      const objects = loss.total || broken ? gone : []
      const all = loss.total ? await everythingIn(loss.span.from, replay) : null
      const files = await keepFiles(shadow, keeper, filesOf(loss, objects, mirror))
      kept.lost = { files, changes: whole(all?.changes ?? [], ''), indexes: all?.indexes ?? [] }
      const names = [...loss.paths, ...objects].map((path) => shownFolder(top, join(origin, path)))
      changes.push({
        kind: 'repository-lost',
        certain: loss.span.evidence !== 'unknown',
        how: loss.how,
        files: sampleOf(names),
      })
    }
    const moved = spans.find(({ from, to }) => from.gitFolder !== to.gitFolder)
    // A submodule's git folder moves with the one that holds it.
    if (moved && basename(latest.gitFolder) === '.git' && kept.gitFolder !== kept.movedTo) {
      const to = shownFolder(shadow.root, dirname(latest.gitFolder))
      changes.push({ kind: 'repository-moved', certain: moved.evidence === 'sure', to })
    }
    if (changes.length === 0) return []
    // A repository that was replaced is kept whole already.
    if (loss?.how !== 'replaced') kept.pack = await keepPack(scratch, needed, followed.moves.last.values(), means)
    return whole(changes, await shadow.store(Buffer.from(JSON.stringify(kept)), keeper))
  } finally {
    await scratch.remove()
  }
}
