// Warrant writes a worktree's repository as plain files, so no git runs there on what the thread's commands left.
import { existsSync } from 'node:fs'
import { mkdir, readdir } from 'node:fs/promises'
import { join, relative, resolve } from 'node:path'
import { unfinishedIn } from '../git/checkouts.ts'
import { section } from '../git/config.ts'
import { alternatesOf, branchRef, linesOf, terminated } from '../git/formats.ts'
import type { Git } from '../git/run.ts'
import { isPlainPath, stampAt } from '../system/disk.ts'
import type { Environment } from '../system/environment.ts'
import { isInside } from '../system/paths.ts'
import { removeReal } from '../system/real-path.ts'
import { copyOfIndex } from './files.ts'
import { copyTree, makeFolders, replaceFile, textIn, writeInto } from './kept.ts'
import type { Ref } from './refs.ts'
import type { WorktreeGit } from './worktree-git.ts'

/** The settings that say where a repository's parts are, or that would have its commands write elsewhere. */
const ofOneRepository =
  /^(core\.(repositoryformatversion|bare|worktree|sparse\w+|splitindex|fsmonitor)$|(extensions|index|maintenance)\.)/

/** Where git records the uncommitted changes that it has put aside until a merge or a rebase is done. */
export const AUTOSTASHES = ['MERGE_AUTOSTASH', 'rebase-merge/autostash', 'rebase-apply/autostash']

/** The names of a repository's stashes, latest first. */
export async function stashesIn(gitFolder: string): Promise<string[]> {
  const lines = (await textIn(join(gitFolder, 'logs/refs/stash'))).split('\n').filter(Boolean)
  const names = lines.map((line) => line.slice(line.indexOf('\t') + 1))
  if (AUTOSTASHES.some((name) => existsSync(join(gitFolder, name))))
    names.push(`Uncommitted changes from before the unfinished ${unfinishedIn(gitFolder) ?? 'merge'}`)
  return names.toReversed()
}

export const pointerTo = (gitFolder: string): string => `gitdir: ${gitFolder}\n`

/** Makes `folder` a git folder for the worktree, with these refs. `HEAD` is one of them. */
export async function makeRepository(git: WorktreeGit, folder: string, refs: Record<string, string>): Promise<void> {
  const { objectFormat, commonFolder } = git.lender
  const isSha1 = objectFormat === 'sha1'
  const settings: [string, string][] = [
    ['core.repositoryformatversion', isSha1 ? '0' : '1'],
    ['core.worktree', git.own.top],
    ['include.path', join(git.own.kept, 'config')],
    ...[...git.rules].filter(([key]) => key.startsWith('core.sparse')),
  ]
  if (!isSha1) settings.push(['extensions.objectformat', objectFormat])
  for (const name of ['refs/heads', 'objects/pack', 'hooks']) await mkdir(join(folder, name), { recursive: true })
  // Quoted only where git itself would.
  const config = settings.map(([key, value]) => section(key, value).replace(/= "([^"\\#;]*[^\s"\\#;])"/, '= $1'))
  await writeInto(folder, 'config', config.join(''))
  for (const name of ['info/exclude', 'info/attributes', 'info/sparse-checkout', 'shallow']) {
    const text = await textIn(join(name === 'shallow' ? commonFolder : git.scratch.folder, name))
    if (text) await writeInto(folder, name, `${text}\n`)
  }
  for (const [ref, value] of Object.entries(refs)) await writeInto(folder, ref, `${value}\n`)
}

/** Brings up to date what the repository takes from the user's: the way to its objects, its settings and its hooks. */
export async function connect(git: WorktreeGit, branch: string): Promise<void> {
  const { gitFolder, kept } = git.own
  const { top, commonFolder } = git.lender
  const borrowed = [kept, commonFolder].map((folder) => join(folder, 'objects'))
  await writeInto(gitFolder, 'objects/info/alternates', alternatesOf(borrowed))
  if (existsSync(git.own.top) && !existsSync(join(git.own.top, '.git')))
    await replaceFile(join(git.own.top, '.git'), pointerTo(gitFolder))
  // Without these, git would no longer take the folder for a repository.
  await makeFolders(gitFolder, 'refs/heads/')
  if (!existsSync(join(gitFolder, 'HEAD'))) await writeInto(gitFolder, 'HEAD', `ref: ${branchRef(branch)}\n`)

  // Without what the repository's config includes.
  const file = git.settings.lender.find(({ scope }) => scope === 'local')?.file
  const local = git.settings.lender.filter((setting) => setting.scope === 'local' && setting.file === file)
  // The user's identity can depend on where a repository lies.
  const identity = git.settings.lender.filter(({ key }) => /^(user|author|committer)\.(name|email)$/.test(key))
  const taken = [...local.filter(({ key }) => !ofOneRepository.test(key)), ...identity]
  const sections = taken.map(({ key, value }) => section(key, value))
  const named = local.findLast(({ key }) => key === 'core.hookspath')?.value
  const hooks =
    named && isInside(top, resolve(top, named)) && !named.startsWith('~') && relative(top, resolve(top, named))
  // In a worktree, `.git` is a file.
  if (hooks) sections.push(section('core.hookspath', hooks === '.git/hooks' ? join(gitFolder, 'hooks') : hooks))
  await replaceFile(join(kept, 'config'), sections.join(''))
  await copyHooks(git)
  // The thread may have put a link or a file in the way, which must not keep its work from being saved.
  if (hooks) await copyIgnoredHooks(git, hooks).catch(() => {})
}

const nameIn = (line: string): string => line.slice(line.indexOf(' ') + 1)
const mirroredIn = async (kept: string) => new Set((await textIn(join(kept, 'mirrored'))).split('\n'))

/**
 * Shows the user's refs in the worktree's repository, as its packed refs. Those that the thread has made or moved
 * stay as they are, and so does the one that it has checked out.
 */
export async function writePackedRefs(
  { own: { gitFolder, kept } }: WorktreeGit,
  refs: Map<string, Ref>,
): Promise<void> {
  const file = join(gitFolder, 'packed-refs')
  const [packed, earlier, head] = await Promise.all([textIn(file), mirroredIn(kept), textIn(join(gitFolder, 'HEAD'))])
  const present = packed.split('\n').filter((line) => /^[0-9a-f]+ /.test(line))
  const staying = present.filter((line) => !earlier.has(line) || head === `ref: ${nameIn(line)}`)
  const theirs = [...refs].map(([name, { commit }]) => `${commit} ${name}`)
  const lines = new Map([...theirs, ...staying].map((line) => [nameIn(line), line]))
  // With the lines that are about to go, so that a crash cannot make them the thread's own.
  const mirrored = new Set([...theirs, ...present.filter((line) => earlier.has(line))])
  await replaceFile(join(kept, 'mirrored'), terminated([...mirrored], '\n'))
  await replaceFile(file, terminated([...lines.values()], '\n'))
  for (const [name, { pointsTo }] of refs)
    if (pointsTo && !existsSync(join(gitFolder, name))) await writeInto(gitFolder, name, `ref: ${pointsTo}\n`)
}

/** The refs that the thread has made or moved, by full name. */
export async function ownRefs(git: WorktreeGit): Promise<Map<string, string>> {
  const asked = git.inOwn(['for-each-ref', '--format=%(objectname) %(refname)'])
  const [lines, mirrored] = await Promise.all([asked.then(linesOf), mirroredIn(git.own.kept)])
  return new Map(lines.filter((line) => !mirrored.has(line)).map((line) => [nameIn(line), line.replace(/ .*/, '')]))
}

/** `ref` is `HEAD` where that is detached. Null where it names no commit. */
export async function headIn(git: Git, env: Environment = {}): Promise<{ commit: string; ref: string } | null> {
  const asked = git(['rev-parse', 'HEAD^{commit}', '--symbolic-full-name', 'HEAD', '--'], { env })
  const [commit, ref] = await asked.then(linesOf, () => [])
  return commit && ref ? { commit, ref } : null
}

const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => [])

/**
 * The user's hooks run for the thread's commits too, in its sandbox, where the project's folder cannot be seen. They
 * are copied when they have changed. Hooks that the user installed in the worktree itself stay.
 */
async function copyHooks({ lender, own: { gitFolder, kept } }: WorktreeGit): Promise<void> {
  const from = join(lender.commonFolder, 'hooks')
  const names = (await namesIn(from)).filter((name) => !name.endsWith('.sample'))
  const listing = names.map((name) => `${stampAt(join(from, name))} ${name}`)
  const earlier = (await textIn(join(kept, 'hooks'))).split('\n').filter(Boolean)
  if (listing.join() === earlier.join()) return
  await makeFolders(gitFolder, 'hooks/')
  for (const line of [...earlier, ...listing]) await removeReal(join(gitFolder, 'hooks', line.replace(/^\S+ /, '')))
  for (const name of names) await copyTree(join(from, name), join(gitFolder, 'hooks', name))
  await replaceFile(join(kept, 'hooks'), terminated(listing, '\n'))
}

/** A hooks folder in the project that git ignores, as husky's is, comes with no checkout, and no command may fill it. */
async function copyIgnoredHooks(git: WorktreeGit, folder: string): Promise<void> {
  const { lender, own } = git
  const [from, to] = [join(lender.top, folder), join(own.top, folder)]
  if (!isPlainPath(folder) || !existsSync(own.top) || !existsSync(from) || (await namesIn(to)).length > 0) return
  const temporaryIndex = await copyOfIndex(git, lender.top, lender.gitFolder)
  const unignored = ['ls-files', '--cached', '--others', '--exclude-standard', '--', `:(literal)${folder}`]
  if ((await temporaryIndex.git(unignored)).length > 0) return
  await makeFolders(own.top, folder)
  await copyTree(from, to)
}
