import { existsSync } from 'node:fs'
import { lstat, mkdir, rename, rmdir, unlink } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { Worktree, WorktreeLosses } from '../../shared/worktrees.ts'
import { foldersBeside } from '../access/lineage.ts'
import { isCache } from '../changes/snapshots/generated.ts'
import { branchRef, bytesOf, fields, rawFields, splitRecord, submoduleMode, terminated } from '../git/formats.ts'
import { foldersAbove, inBatches } from '../system/disk.ts'
import { withPinnedPath } from '../system/real-path.ts'
import { removeTree } from '../system/remove-tree.ts'
import type { Checkout } from './checkout.ts'
import { countCommits, isAncestor, pathsBetween, subjects, treeOf } from './commits.ts'
import { checkoutFiles, copyOfIndex, type Files, indexWith, leftOutOf } from './files.ts'
import { fillIn, replaceFile } from './kept.ts'
import { changeWorktree, withWorktree } from './open.ts'
import { pointerTo, stashesIn } from './own-repository.ts'
import { isEnvironment } from './packages.ts'
import { type Move, moveRefs, refsOf, warrantRefsOf } from './refs.ts'
import { type State, stateFileOf, writeState } from './state.ts'
import { branchFor, copyTo, secure, sync, tipsOf } from './sync.ts'
import { besidesTree, ignoredIn } from './unsaved.ts'
import { carriedPaths, commitOwn, isPresent, ownPaths, type Work, workIn } from './work.ts'
import type { WorktreeGit } from './worktree-git.ts'

/** While a worktree is put away, this has all of its folder that git cannot give back. */
const keptFilesOf = ({ own }: WorktreeGit): string => join(own.kept, 'files')

async function refuseIfInTheWay(git: WorktreeGit): Promise<void> {
  if (existsSync(keptFilesOf(git)) && (await isPresent(git)))
    await rmdir(git.own.top).catch(() => {
      throw new Refusal(`${git.own.top} was made while the worktree was put away. Move it out of the way first.`)
    })
}

/** `unmerged` counts the files whose changes have not come home. Archiving deletes what is `rebuilt`. */
export function archivingOf(checkout: Checkout, worktree: Worktree): Promise<{ unmerged: number; rebuilt: string[] }> {
  return withWorktree(checkout, worktree, async (git, state) => {
    const work = await workIn(git, worktree, state)
    const rebuilt = work.working ? (await ignoredIn(work.working)).rebuilt : []
    // Nearly every worktree has packages and caches, and nobody's work is in them.
    const isOutput = (path: string): boolean =>
      !(isCache(path) || isCache(`${path}/`) || isEnvironment(worktree.path, path))
    return { unmerged: (await ownPaths(git, work)).length, rebuilt: rebuilt.filter(isOutput) }
  })
}

/** The folder moves among the kept files in one step, so it is never half there. Only then does it lose what it can spare. */
export function removeWorktree(checkout: Checkout, worktree: Worktree): Promise<void> {
  return changeWorktree(checkout, worktree, async (git, stored) => {
    const { top } = git.own
    await refuseIfInTheWay(git)
    const { state } = await sync(git, worktree.branch, stored)
    const work = await workIn(git, worktree, state)
    const { working } = work
    const archived = working?.tree ?? state.archived ?? work.tree
    await writeState(stateFileOf(top), (await secure(git, worktree.branch, { ...state, archived })).state)
    if (!working) return
    const [{ rebuilt }, committed] = await Promise.all([ignoredIn(working), committedIn(git, work, working)])
    const kept = keptFilesOf(git)
    await rename(top, kept)
    // The work is safe by now. A leftover must not make the removal look refused.
    const tidy = (path: string, remove: (file: string) => Promise<void>) =>
      withPinnedPath(join(kept, path), remove).catch(() => {})
    await inBatches(rebuilt, (path) => tidy(path, removeTree))
    await inBatches(committed, (path) => tidy(path, unlink))
    const folders = [...new Set([...rebuilt, ...committed].flatMap(foldersAbove))]
    for (const folder of folders.sort((a, b) => b.length - a.length)) await tidy(folder, rmdir)
  })
}

/** The files that a checkout would give back as they are. */
async function committedIn(git: WorktreeGit, { head }: Work, { temporaryIndex, tree, unreadable }: Files) {
  const changed = new Set([...(await pathsBetween(git, head, tree)), ...unreadable])
  // One that goes through a filter, such as Git LFS, would come back as its pointer.
  const records = fields(await temporaryIndex.git(['ls-files', '--stage', '-z', '--', ':(attr:!filter)']))
  return records
    .filter((record) => !record.startsWith(submoduleMode))
    .map((record) => splitRecord(record).path)
    .filter((path) => !changed.has(path))
}

/** Completes the kept files, and moves them back in one step. */
export function restoreWorktree(checkout: Checkout, worktree: Worktree): Promise<void> {
  return changeWorktree(checkout, worktree, async (git, stored) => {
    const { top, gitFolder, kept } = git.own
    await refuseIfInTheWay(git)
    if (!(await isPresent(git))) {
      const [files, fresh] = [keptFilesOf(git), join(kept, 'fresh')]
      await removeTree(fresh)
      await Promise.all([files, fresh].map((folder) => mkdir(folder, { recursive: true })))
      const temporaryIndex = await indexWith(git, stored.archived ?? (await workIn(git, worktree, stored)).tree, fresh)
      const leftOut = new Set(await copyOfIndex(git, fresh, gitFolder).then(leftOutOf, () => []))
      const names = rawFields(await temporaryIndex.git(['ls-files', '-z'])).filter((name) => !leftOut.has(name))
      await temporaryIndex.git(['checkout-index', '-z', '--stdin'], { input: bytesOf(terminated(names)) })
      await fillIn(fresh, files)
      await removeTree(fresh)
      await replaceFile(join(files, '.git'), pointerTo(gitFolder))
      await rename(files, top)
    }
    await sync(git, worktree.branch, stored)
  })
}

/** The commits that outlast the thread, by the names of their branches. Its uncommitted changes are one more. */
async function lastingOf(git: WorktreeGit, worktree: Worktree, state: State) {
  const { branch } = worktree
  const work = await workIn(git, worktree, state)
  const secured = await secure(git, branch, state)
  const tips = await tipsOf(git, branch, secured)
  const unmerged = await ownPaths(git, work)
  if (unmerged.length > 0) {
    const { commit } = await commitOwn(git, work, subjects.saved)
    const holder = [...tips].find(([, tip]) => tip === work.head)?.[0]
    tips.set(holder ?? `${branch}-files`, commit)
  } else if (tips.get(branch) === work.head) tips.delete(branch)
  for (const [name, tip] of tips) if (work.target && (await isAncestor(git, tip, work.target.commit))) tips.delete(name)
  const refs = secured.all
  // A copy that the user has deleted or moved away is made again, since it will be the last.
  const standing = Object.entries(state.copies).filter(([name, commit]) => refs.get(branchRef(name))?.commit === commit)
  return { work, tips, unmerged, refs, own: secured.refs, copies: Object.fromEntries(standing) }
}

/** The copy of the thread's branch goes with it, unless it holds work or the user has taken it over. */
function spareCopy({ branch }: Worktree, { tips, refs, copies }: Awaited<ReturnType<typeof lastingOf>>) {
  const copy = refs.get(branchRef(branch))
  return copy && !copy.folder && copy.commit === copies[branch] && !tips.has(branch) ? copy.commit : null
}

/** Uncommitted work that the worktree was given, and that the user has since taken out of their own folder. */
async function onlyHere(git: WorktreeGit, work: Work): Promise<string[]> {
  const isUsers = git.repository === git.lender && !git.checkout.isOrphan
  const carried = isUsers ? await carriedPaths(git, work) : []
  if (carried.length === 0) return []
  const base = await treeOf(git, work.upstream)
  const elsewhere = [(await checkoutFiles(git)).tree, work.target?.commit ?? base]
  const kept = new Set((await Promise.all(elsewhere.map((tree) => pathsBetween(git, base, tree)))).flat())
  return carried.filter((path) => !kept.has(path))
}

/** What deleting the thread keeps and erases. */
export function lossesOf(checkout: Checkout, worktree: Worktree): Promise<WorktreeLosses> {
  return changeWorktree(checkout, worktree, async (git, state) => {
    const lasting = await lastingOf(git, worktree, state)
    const { work, tips, unmerged, own, refs, copies } = lasting
    const { top, gitFolder } = git.own
    const { working, head, upstream, target } = work
    const files = await besidesTree(git, working ? top : keptFilesOf(git), working?.tree ?? work.tree)
    const held = [upstream, target?.commit ?? upstream, ...tips.values()].map((commit) => `^${commit}`)
    const staying = await Promise.all([...tips].map(([name, tip]) => branchFor(git, name, tip, refs, copies)))
    return {
      branches: staying.map(({ branch }) => branch),
      unmerged: unmerged.length,
      spent: spareCopy(worktree, lasting)
        ? { branch: worktree.branch, commits: await countCommits(git, '--no-merges', head, ...held) }
        : null,
      files: [...new Set([...files, ...(working?.unreadable ?? []), ...(await onlyHere(git, work))])],
      stashes: await stashesIn(gitFolder),
      tags: [...own.keys()].flatMap((ref) => /^refs\/tags\/(.+)/.exec(ref)?.[1] ?? []),
      stranded: [],
    }
  })
}

/** The same where the project's repository is gone, so that nothing can be saved there or compared with it. */
export function strandedOf({ path }: Worktree): WorktreeLosses {
  const stranded = Object.values(foldersBeside(path)).filter((folder) => existsSync(folder))
  return { branches: [], unmerged: 0, spent: null, files: [], stashes: [], tags: [], stranded }
}

/** Before an archived worktree is erased. Work that has not come home stays on a branch of the user's repository. */
export function forgetWorktree(checkout: Checkout, worktree: Worktree): Promise<void> {
  return changeWorktree(checkout, worktree, async (git, state) => {
    if (await lstat(git.own.top).catch(() => null)) throw new Refusal(`Archive the thread of ${git.own.top} first.`)
    const lasting = await lastingOf(git, worktree, state)
    const { tips, refs, copies } = lasting
    for (const [name, tip] of tips) await copyTo(git, name, tip, refs, copies)
    const from = spareCopy(worktree, lasting)
    await dropRefs(git, from ? [{ ref: branchRef(worktree.branch), to: null, from }] : [])
  })
}

/** For one that no thread has used. */
export async function discardWorktree(checkout: Checkout, worktree: Worktree): Promise<void> {
  await changeWorktree(checkout, worktree, (git, { copies }) => {
    const deletions = Object.entries(copies).map(([name, from]) => ({ ref: branchRef(name), to: null, from }))
    return dropRefs(git, deletions)
  })
  await eraseWorktree(worktree.path)
}

/** Takes the worktree's pins out of the user's repository. */
export async function dropRefs(git: WorktreeGit, more: Move[]): Promise<void> {
  const pins = [...(await refsOf(git, git.lender, warrantRefsOf(git))).keys()].map((ref) => ({ ref, to: null }))
  await moveRefs(git, git.lender, [...pins, ...more], 'forget')
}

/** Removes the worktree's folders, with its repository and all that was kept. */
export async function eraseWorktree(path: string): Promise<void> {
  for (const folder of [path, ...Object.values(foldersBeside(path))]) await removeTree(folder)
  await rmdir(dirname(path)).catch(() => {})
}
