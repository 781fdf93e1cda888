import { mkdir, readdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { nullIfMissing } from '../system/disk.ts'
import type { Environment } from '../system/environment.ts'
import { readRealFile, realPathOf } from '../system/real-path.ts'
import { type Setting, settingsIn } from './config.ts'
import { environmentWith } from './formats.ts'
import { lookingAt, type Repository } from './repository.ts'
import { type Git, runGit } from './run.ts'
import type { ScratchRepository } from './scratch-repository.ts'

/** The settings that decide what counts as a change. None names a program. */
const copiedSettings =
  /^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|trustctime|checkstat|excludesfile|attributesfile|longpaths|sparsecheckout(cone)?)$/
const largestCopy = 256 * 1024 * 1024

async function copy(from: string, { folder }: ScratchRepository, name: string): Promise<void> {
  const bytes = await readRealFile(await realPathOf(join(from, name)), largestCopy).catch(nullIfMissing)
  if (bytes) await writeFile(join(folder, name), bytes)
}

export const rulesAmong = (settings: Setting[]): Map<string, string> =>
  new Map(settings.filter(({ key }) => copiedSettings.test(key)).map(({ key, value }) => [key, value]))

/** Gives a scratch repository the files that say how a repository sees its work tree. */
export async function copyRules(scratch: ScratchRepository, { gitFolder, commonFolder }: Repository): Promise<void> {
  await mkdir(join(scratch.folder, 'info'))
  for (const name of ['info/exclude', 'info/attributes']) await copy(commonFolder, scratch, name)
  await copy(gitFolder, scratch, 'info/sparse-checkout')
}

/**
 * Git that reads the repository's index, objects and files but not its config, with HEAD at `revision`. Switching off
 * each hook and filter by name would miss one that is added a moment later.
 */
export async function standIn(
  scratch: ScratchRepository,
  repository: Repository,
  revision: string | null,
  environment: Environment,
): Promise<{ git: Git; settings: Map<string, string> }> {
  const { top, gitFolder, commonFolder, index, objectFormat } = repository
  const settings = rulesAmong(await settingsIn(top, environment))
  await copyRules(scratch, repository)
  await scratch.configure({ objectFormat })
  if (revision) await writeFile(join(scratch.folder, 'HEAD'), `${revision}\n`)
  for (const name of await readdir(gitFolder)) if (name.startsWith('sharedindex.')) await copy(gitFolder, scratch, name)
  const env = {
    ...lookingAt(top, environment).env,
    GIT_DIR: scratch.folder,
    GIT_WORK_TREE: top,
    GIT_INDEX_FILE: index,
    GIT_OBJECT_DIRECTORY: join(commonFolder, 'objects'),
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_LITERAL_PATHSPECS: '1',
    ...environmentWith([...settings]),
  }
  return { git: (args, options) => runGit(args, { ...options, cwd: top, env: { ...env, ...options?.env } }), settings }
}
