// Warrant writes a worktree's repository as plain files, so no git runs there on what the thread's commands left.
import { existsSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { join, relative, resolve } from 'node:path'
import { unfinishedIn } from '../git/checkouts.ts'
import { gitConfigEntries, section } from '../git/config.ts'
import { terminated, branchRef, alternatesOf, linesOf } from '../git/formats.ts'
import { lookingAt } from '../git/repository.ts'
import { isInside } from '../system/paths.ts'
import { copyHooks, copyIgnoredHooks } from './copy-hooks.ts'
import { makeFolders, replaceFile } from './kept.ts'
import type { Ref } from './refs.ts'
import { type ScratchGit, textIn } from './scratch-git.ts'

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

export async function writeInto(folder: string, name: string, content: string): Promise<void> {
  await makeFolders(folder, name)
  await replaceFile(join(folder, name), content)
}

/** Makes `folder` a git folder for the worktree, with these refs. `HEAD` is one of them. */
export async function makeRepository(git: ScratchGit, folder: string, refs: Record<string, string>): Promise<void> {
  const { objectFormat, commonFolder } = git.lender
  const isSha1 = objectFormat === 'sha1'
  const settings: [string, string][] = [
    ['core.repositoryformatversion', isSha1 ? '0' : '1'],
    ['core.worktree', git.own.top],
    ['include.path', join(git.own.kept, 'config')],
    ...[...git.settings].filter(([key]) => key.startsWith('core.sparse')),
  ]
  if (!isSha1) settings.push(['extensions.objectformat', objectFormat])
  for (const name of ['refs/heads', 'objects/pack', 'hooks']) await mkdir(join(folder, name), { recursive: true })
  // Quoted only where git itself would.
  const config = settings.map(([key, value]) => section(key, value).replace(/= "([^"\\#;]*[^\s"\\#;])"/, '= $1'))
  await writeInto(folder, 'config', config.join(''))
  const copied = [
    [git.folder, 'info/exclude'],
    [git.folder, 'info/attributes'],
    [git.folder, 'info/sparse-checkout'],
    [commonFolder, 'shallow'],
  ] as const
  for (const [from, name] of copied) {
    const text = await textIn(join(from, name))
    if (text) await writeInto(folder, name, `${text}\n`)
  }
  for (const [ref, value] of Object.entries(refs)) await writeInto(folder, ref, `${value}\n`)
}

/** Brings up to date what the repository takes from the user's: the way to its objects, its settings and its hooks. */
export async function connect(git: ScratchGit, branch: string): Promise<void> {
  const { gitFolder, kept } = git.own
  const { top, commonFolder } = git.lender
  const borrowed = [kept, commonFolder].map((folder) => join(folder, 'objects'))
  await writeInto(gitFolder, 'objects/info/alternates', alternatesOf(borrowed))
  if (existsSync(git.own.top) && !existsSync(join(git.own.top, '.git')))
    await replaceFile(join(git.own.top, '.git'), pointerTo(gitFolder))
  // Without these, git would no longer take the folder for a repository.
  await makeFolders(gitFolder, 'refs/heads/')
  if (!existsSync(join(gitFolder, 'HEAD'))) await writeInto(gitFolder, 'HEAD', `ref: ${branchRef(branch)}\n`)

  const { env } = lookingAt(top, git.checkout.env)
  const [local, all] = await Promise.all([
    gitConfigEntries(['-C', top, 'config', '--local'], env),
    gitConfigEntries(['-C', top, 'config'], env),
  ])
  // The user's identity can depend on where a repository lies.
  const identity = all.filter(([key]) => /^(user|author|committer)\.(name|email)$/.test(key))
  const settings = [...local.filter(([key]) => !ofOneRepository.test(key)), ...identity]
  const named = local.findLast(([key]) => key === 'core.hookspath')?.[1]
  const hooks =
    named && isInside(top, resolve(top, named)) && !named.startsWith('~') && relative(top, resolve(top, named))
  // In a worktree, `.git` is a file.
  if (hooks) settings.push(['core.hookspath', hooks === '.git/hooks' ? join(gitFolder, 'hooks') : hooks])
  await replaceFile(join(kept, 'config'), settings.map(([key, value]) => section(key, value)).join(''))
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
export async function writePackedRefs({ own: { gitFolder, kept } }: ScratchGit, refs: Map<string, Ref>): Promise<void> {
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
export async function ownRefs(git: ScratchGit): Promise<Map<string, string>> {
  const asked = git.inOwn(['for-each-ref', '--format=%(objectname) %(refname)'])
  const [lines, mirrored] = await Promise.all([asked.then(linesOf), mirroredIn(git.own.kept)])
  return new Map(lines.filter((line) => !mirrored.has(line)).map((line) => [nameIn(line), line.replace(/ .*/, '')]))
}

/** `ref` is `HEAD` where that is detached. Null where it names no commit. */
export async function ownHead(git: ScratchGit): Promise<{ commit: string; ref: string } | null> {
  const asked = git.inOwn(['rev-parse', 'HEAD^{commit}', '--symbolic-full-name', 'HEAD', '--'])
  const [commit, ref] = await asked.then(linesOf, () => [])
  return commit && ref ? { commit, ref } : null
}
