// Earlier versions made linked worktrees of the user's repository. Each gets a repository of its own, in place.
import { existsSync } from 'node:fs'
import { mkdir, readdir, rename, rm } from 'node:fs/promises'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { Worktree } from '../../shared/worktrees.ts'
import { foldersBeside } from '../access/lineage.ts'
import { nameFor } from '../changes/snapshots/object-store.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { linkedGitFoldersOf } from '../git/checkouts.ts'
import { branchRef, lineOf, linesOf } from '../git/formats.ts'
import { inBatches } from '../system/disk.ts'
import { isInside } from '../system/paths.ts'
import { realPathOf, removeReal } from '../system/real-path.ts'
import { removeTree } from '../system/remove-tree.ts'
import type { Checkout } from './checkout.ts'
import { commonAncestor, isAncestor, treeOf } from './commits.ts'
import { indexOf, indexWith } from './files.ts'
import { copyTree, moveInto, replaceFile, textIn } from './kept.ts'
import { headIn, makeRepository, pointerTo } from './own-repository.ts'
import { moveRefs, type Ref, refsOf, warrantRefsOf } from './refs.ts'
import { findState, type State, stateFileOf, writeState } from './state.ts'
import { secure } from './sync.ts'
import { withWorktreeGit, type WorktreeGit } from './worktree-git.ts'

/** What makes an entry an entry, and what would have a meaning in a repository that it had not there. */
const notCarriedOver =
  /^(commondir|gitdir|locked|warrant|config(\.worktree)?|hooks|objects|packed-refs|reftable|shallow|HEAD)$/
const oldRefs = ['base', 'work', 'applied']

/** Asks the repository, not the folder. A file named `warrant` tells Warrant's entries from the user's. */
async function entryOf({ lender, own }: WorktreeGit): Promise<string | undefined> {
  const dotGit = join(await realPathOf(own.top), '.git')
  const found = await inBatches(await linkedGitFoldersOf(lender.commonFolder), async (entry) =>
    existsSync(join(entry, 'warrant')) && resolve(entry, await textIn(join(entry, 'gitdir'))) === dotGit ? [entry] : [],
  )
  return found.flat()[0]
}

const sealOf = ({ checkout }: WorktreeGit, ref: string): string =>
  join(new WarrantHome(checkout.env).file('seals'), nameFor(ref))

/** A command could move Warrant's refs, so one counted only while it agreed with its seal. */
async function sealed(git: WorktreeGit, refs: Map<string, Ref>, which: string): Promise<string | undefined> {
  const commit = refs.get(warrantRefsOf(git) + which)?.commit
  return commit === (await textIn(sealOf(git, warrantRefsOf(git) + which))) ? commit : undefined
}

async function headsOf(
  git: WorktreeGit,
  { branch, base }: Worktree,
  refs: Map<string, Ref>,
  entry: string | undefined,
) {
  const own = branchRef(branch)
  const tip = refs.get(own)?.commit
  const saved = entry ? undefined : refs.get(`${warrantRefsOf(git)}work`)?.commit
  // An archived thread's branch may have been deleted, or given to something else.
  const heads = { HEAD: `ref: ${own}`, [own]: saved ?? tip ?? base }
  const head = entry && (await headIn(git.real, { GIT_DIR: entry }))
  return head ? { ...heads, HEAD: `ref: ${head.ref}`, [head.ref]: head.commit } : heads
}

/** Copies the entry, with its index, reflog and whatever git has half done there. */
async function build(git: WorktreeGit, worktree: Worktree, refs: Map<string, Ref>, entry: string | undefined) {
  const { gitFolder } = git.own
  const draft = `${gitFolder}.new`
  await removeTree(draft)
  await mkdir(draft, { recursive: true })
  const heads = await headsOf(git, worktree, refs, entry)
  if (entry) {
    for (const name of await readdir(entry))
      if (!notCarriedOver.test(name)) await copyTree(join(entry, name), join(draft, name))
  } else {
    const temporaryIndex = await indexWith(git, heads[branchRef(worktree.branch)] ?? worktree.base)
    await replaceFile(join(draft, 'index'), ...(await indexOf(temporaryIndex)))
  }
  await makeRepository(git, draft, heads)
  await removeTree(gitFolder)
  await rename(draft, gitFolder)
}

async function stateOf(git: WorktreeGit, worktree: Worktree, refs: Map<string, Ref>): Promise<State> {
  const base = (await sealed(git, refs, 'base')) ?? worktree.base
  const target = worktree.target === null ? undefined : refs.get(branchRef(worktree.target))?.commit
  const tainted = base === worktree.base ? worktree.carries : !target || !(await isAncestor(git, base, target))
  const users = target ?? lineOf(await git.real(['rev-parse', 'HEAD']))
  const head = (await headIn(git.inOwn))?.commit ?? base
  const applied = await sealed(git, refs, 'applied')
  const parts = ['^{tree}', '^2^{tree}', '^^{tree}', '^^'].map((part) => applied + part)
  const [files, beforeLast, beforeAll, revision] = applied ? linesOf(await git.objects(['rev-parse', ...parts])) : []
  const copy = refs.get(branchRef(worktree.branch))?.commit
  const isOwn = copy && copy === (await textIn(join(git.own.gitFolder, branchRef(worktree.branch))))
  return {
    upstream: (tainted && (await commonAncestor(git, base, users))) || base,
    base: await treeOf(git, base),
    head,
    tainted,
    applied: files && beforeLast && beforeAll && revision ? { files, beforeLast, beforeAll, revision } : null,
    trial: null,
    archived: worktree.state === 'removed' && !existsSync(worktree.path) ? await treeOf(git, head) : null,
    pins: [],
    copies: isOwn ? { [worktree.branch]: copy } : {},
  }
}

/** A submodule's checkout and its repository name each other by relative paths. `files` is where the checkouts are now. */
async function rejoinModules(git: WorktreeGit, folder: string, files: string): Promise<void> {
  const { top } = git.own
  const config = ['config', '--file', join(folder, 'config'), 'core.worktree']
  if (await textIn(join(folder, 'HEAD'))) {
    const named = await git.objects(config).then(lineOf, () => '')
    const inside = named.split(`/${basename(dirname(top))}/${basename(top)}/`)[1]
    const working = inside && join(top, inside)
    if (working && isInside(top, working) && (await textIn(join(files, inside, '.git')))) {
      await replaceFile(join(files, inside, '.git'), pointerTo(relative(working, folder)))
      await git.objects([...config, relative(folder, working)])
    }
    return rejoinModules(git, join(folder, 'modules'), files)
  }
  if ((await realPathOf(folder)) !== folder) return
  for (const each of await readdir(folder, { withFileTypes: true }).catch(() => []))
    if (each.isDirectory()) await rejoinModules(git, join(folder, each.name), files)
}

/**
 * The old worktree stays whole until its `.git` is replaced, and the state gets its name last. So a conversion that
 * is cut off starts afresh before that step, and goes on after it.
 */
export async function convert({ root, project = root, ...checkout }: Checkout, worktree: Worktree): Promise<State> {
  const { path: top, branch } = worktree
  const { gitFolder, kept } = foldersBeside(top)
  const draft = `${stateFileOf(top)}.new`
  const isLive = existsSync(top)
  const isSwitched = isLive && (await textIn(join(top, '.git'))) === pointerTo(gitFolder).trim()
  return withWorktreeGit({ ...checkout, root: project }, top, async (git) => {
    const entry = await entryOf(git)
    if (isLive && !isSwitched && !entry)
      throw new Refusal(`${top} is not the worktree that Warrant made, so it is left as it is.`)
    await mkdir(join(kept, 'objects', 'pack'), { recursive: true, mode: 0o700 })
    let state = isLive && !isSwitched ? null : await findState(draft)
    if (!state) {
      const refs = await refsOf(git, git.lender, 'refs/heads', warrantRefsOf(git))
      if ((entry && !isSwitched) || !existsSync(gitFolder)) await build(git, worktree, refs, entry)
      state = (await secure(git, branch, await stateOf(git, worktree, refs))).state
      await writeState(draft, state)
    }
    if (isLive) await replaceFile(join(top, '.git'), pointerTo(gitFolder))

    const files = isLive ? top : join(kept, 'files')
    if (checkout.keptEarlier) {
      await moveInto(join(checkout.keptEarlier, 'files'), files)
      await moveInto(join(checkout.keptEarlier, 'modules'), join(gitFolder, 'modules'))
    }
    await rejoinModules(git, join(gitFolder, 'modules'), files)
    if (entry) await removeEntry(entry)
    const deletions = oldRefs.map((which) => ({ ref: warrantRefsOf(git) + which, to: null }))
    await moveRefs(git, git.lender, deletions, 'convert')
    await Promise.all(deletions.map(({ ref }) => rm(sealOf(git, ref), { force: true })))
    await rename(draft, stateFileOf(top))
    return state
  })
}

/** Last of all go the files by which it is found again. */
async function removeEntry(entry: string): Promise<void> {
  for (const name of await readdir(entry)) if (!/^(gitdir|warrant)$/.test(name)) await removeReal(join(entry, name))
  await removeReal(entry)
}
