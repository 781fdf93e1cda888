// What a worktree holds that no commit can.
import { existsSync } from 'node:fs'
import { lstat, readdir, readlink } from 'node:fs/promises'
import { join } from 'node:path'
import { isRebuilt } from '../changes/snapshots/generated.ts'
import { fields, splitRecord } from '../git/formats.ts'
import { compare, reading } from '../journal/contents.ts'
import { foldersAbove, inBatches } from '../system/disk.ts'
import type { Files } from './files.ts'
import type { TemporaryIndex, WorktreeGit } from './worktree-git.ts'

type Listable = Pick<Files, 'excluding'> & { temporaryIndex: Pick<TemporaryIndex, 'top' | 'git'> }

/** The ignored files and folders, by whether tools make them again. */
export async function ignoredIn({ temporaryIndex, excluding }: Listable) {
  const asked = ['ls-files', '-z', '--others', '--ignored', '--directory', ...excluding]
  const all = fields(await temporaryIndex.git(asked))
  // A virtual environment that ignores itself is listed with all that is in it.
  const environments = all.filter(
    (name) => name.endsWith('/') && existsSync(join(temporaryIndex.top, name, 'pyvenv.cfg')),
  )
  const listed = all.filter((name) => !environments.some((folder) => name !== folder && name.startsWith(folder)))
  // A folder that merely holds nothing else is listed too.
  const above = new Set(listed.flatMap((name) => foldersAbove(name.replace(/\/$/, ''))))
  const found = await inBatches(listed, async (name) => {
    const path = name.replace(/\/$/, '')
    if (above.has(path)) return []
    const isRepository = await lstat(join(temporaryIndex.top, path, '.git')).catch(() => null)
    return { path, rebuilt: !isRepository && isRebuilt(temporaryIndex.top, path, path !== name) }
  })
  const pathsWhere = (rebuilt: boolean) => found.flat().flatMap((each) => (each.rebuilt === rebuilt ? each.path : []))
  return { rebuilt: pathsWhere(true), others: pathsWhere(false) }
}

/** What is in `folder` besides the files of `tree`. A folder that has none of those is named as one. */
export async function besidesTree(git: WorktreeGit, folder: string, tree: string): Promise<string[]> {
  const records = fields(await git.objects(['ls-tree', '-r', '-t', '-z', tree]))
  const kinds = new Map(records.map(splitRecord).map(({ path, words }) => [path, words[1]]))
  const found: string[] = []
  const folders = ['']
  for (const above of folders) {
    for (const entry of await readdir(join(folder, above), { withFileTypes: true }).catch(() => [])) {
      const path = above + entry.name
      const kind = kinds.get(path)
      if (kind === 'tree' || kind === 'commit') {
        if (kind === 'tree') folders.push(`${path}/`)
        else if ((await readdir(join(folder, path)).catch(() => [])).length > 0) found.push(`${path}/`)
      } else if (!kind && path !== '.git') found.push(entry.isDirectory() ? `${path}/` : path)
    }
  }
  return found.sort()
}

/** Whether `own` has anything that `theirs` lacks. */
async function differs(own: string, theirs: string): Promise<boolean> {
  const [one, other] = await Promise.all([lstat(own), lstat(theirs).catch(() => null)])
  if (one.isDirectory()) {
    for (const name of await readdir(own)) if (await differs(join(own, name), join(theirs, name))) return true
    return false
  }
  if (one.isSymbolicLink()) return (await readlink(own)) !== (await readlink(theirs))
  if (!one.isFile()) return false
  if (!other?.isFile() || one.size !== other.size) return true
  // A copy keeps the time of its original.
  if (Math.abs(one.mtimeMs - other.mtimeMs) < 1) return false
  return (await reading(own, (file) => reading(theirs, (copy) => compare(file, null, copy)))) !== 'new'
}

/** The ignored files that the checkout lacks or has otherwise. The checks see them, but no landing takes them along. */
export async function differingFromCheckout(git: WorktreeGit, files: Files): Promise<string[]> {
  const found = await inBatches((await ignoredIn(files)).others, async (path) =>
    (await differs(join(git.own.top, path), join(git.repository.top, path)).catch(() => true)) ? path : [],
  )
  return found.flat()
}
