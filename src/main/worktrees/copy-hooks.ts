// The user's hooks run for the thread's commits too, in its sandbox, where the project's folder cannot be seen.
import { existsSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { terminated } from '../git/formats.ts'
import { isPlainPath, stampAt } from '../system/disk.ts'
import { removeReal } from '../system/real-path.ts'
import { copyOfIndex } from './files.ts'
import { copyTree, makeFolders, replaceFile } from './kept.ts'
import { type ScratchGit, textIn } from './scratch-git.ts'

const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => [])

/** Only when the user's have changed. Hooks that they installed in the worktree itself stay. */
export async function copyHooks({ lender, own: { gitFolder, kept } }: ScratchGit): Promise<void> {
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
export async function copyIgnoredHooks(git: ScratchGit, folder: string): Promise<void> {
  const { lender, own } = git
  const [from, to] = [join(lender.top, folder), join(own.top, folder)]
  if (!isPlainPath(folder) || !existsSync(own.top) || !existsSync(from) || (await namesIn(to)).length > 0) return
  const temporaryIndex = await copyOfIndex(git, lender.top, lender.gitFolder)
  const unignored = await temporaryIndex.git([
    'ls-files',
    '--cached',
    '--others',
    '--exclude-standard',
    '--',
    `:(literal)${folder}`,
  ])
  if (unignored.length > 0) return
  await makeFolders(own.top, folder)
  await copyTree(from, to)
}
