import { chmod, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises'
import path from 'node:path'
import { statOf } from '../system/disk.ts'
import { systemEnvironment } from '../system/programs.ts'
import { readRealFile, renameReal, withPinnedPath } from '../system/real-path.ts'
import type { Finding } from './audit.ts'
import type { Setting } from './config.ts'
import { runGit } from './run.ts'

const LARGEST_CONFIG = 16 * 1024 * 1024

/** A file as it was when it was last known to be the user's. */
export interface Original {
  finding: Finding
  content: Buffer | null
}

/** Renames a file to a name that git ignores and that nothing has yet. Returns that name. */
async function setAside(file: string): Promise<string> {
  let aside = `${file}.disarmed`
  for (let count = 2; statOf(aside); count++) aside = `${file}.disarmed-${count}`
  await renameReal(file, aside).catch(async () => {
    await withPinnedPath(file, (pinned) => chmod(path.dirname(pinned), 0o755))
    await renameReal(file, aside)
  })
  return aside
}

const create = (file: string, content: Buffer, mode: number): Promise<void> =>
  withPinnedPath(file, (pinned) => writeFile(pinned, content, { flag: 'wx', mode: mode & 0o777 }))

/** Takes a hook or a pointer out of git's way, and puts back the user's own if there was one. */
export async function disarmFile({ file }: Finding, original: Original | undefined): Promise<string> {
  const aside = await setAside(file)
  const content = original?.content
  if (!content) return aside
  const { stats } = original.finding
  if (stats.isSymbolicLink()) await withPinnedPath(file, (at) => symlink(content, at))
  else await create(file, content, stats.mode)
  return aside
}

/** Git edits a copy, out of the commands' reach, so that all else in the file stays as it is written. */
async function rewritten(config: Buffer, keys: string[], restored: Setting[], privateFolder: string): Promise<Buffer> {
  const folder = await mkdtemp(path.join(privateFolder, 'config-'))
  const copy = path.join(folder, 'config')
  try {
    await writeFile(copy, config)
    const edits = [
      ...keys.map((key) => ['--unset-all', '--', key]),
      ...restored.map(({ key, value }) => ['--add', '--', key, value]),
    ]
    for (const edit of edits)
      await runGit(['config', '--file', copy, ...edit], { cwd: '/', env: systemEnvironment, seconds: 5 })
    return await readFile(copy)
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}

/** Takes these keys out of a config, or gives them the user's values again. Returns where the file as it was is kept. */
export async function disarmConfig(
  { file, stats }: Finding,
  keys: string[],
  original: Original | undefined,
  privateFolder: string,
): Promise<string> {
  const users = original?.finding.kind === 'config' ? original.finding.settings : []
  const restored = users.filter(({ key }) => keys.includes(key))
  const cleaned = await readRealFile(file, LARGEST_CONFIG)
    .then((config) => rewritten(config, keys, restored, privateFolder))
    // A file that was written so that git cannot edit it must not stay armed for that.
    .catch(() => original?.content ?? Buffer.alloc(0))
  const aside = await setAside(file)
  await create(file, cleaned, stats.mode)
  return aside
}
