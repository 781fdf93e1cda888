import { mkdir, readdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Environment } from '../system/environment.ts'
import { isMissing, readRealFile, realPathOf } from '../system/real-path.ts'
import { environmentWith, configEntries } from './formats.ts'
import { lookingAt, type Repository } from './repository.ts'
import { type Git, runGit } from './run.ts'

/** The settings that decide what counts as a change. None names a program. */
const copiedSettings =
  /^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|trustctime|checkstat|excludesfile|attributesfile|longpaths|sparsecheckout(cone)?)$/
const largestCopy = 256 * 1024 * 1024

async function settingsOf({ top }: Repository, environment: Environment): Promise<Map<string, string>> {
  const entries = configEntries(await runGit(['config', '--list', '--null'], lookingAt(top, environment)))
  return new Map(entries.filter(([key]) => copiedSettings.test(key)))
}

/**
 * Makes `folder` a git folder that reads the repository's index, objects and files but not its config. Switching
 * off each hook and filter by name would miss one that is added a moment later.
 */
export async function standIn(
  folder: string,
  repository: Repository,
  revision: string | null,
  environment: Environment,
): Promise<{ git: Git; settings: Map<string, string> }> {
  const { top, gitFolder, commonFolder, index, objectFormat } = repository
  async function copy(from: string, name: string): Promise<void> {
    try {
      await writeFile(join(folder, name), await readRealFile(await realPathOf(join(from, name)), largestCopy))
    } catch (error) {
      if (!isMissing(error)) throw error
    }
  }
  await Promise.all(['refs', 'info'].map((name) => mkdir(join(folder, name))))
  const sharedIndexes = (await readdir(gitFolder)).filter((name) => name.startsWith('sharedindex.'))
  const [settings] = await Promise.all([
    settingsOf(repository, environment),
    writeFile(join(folder, 'HEAD'), `${revision ?? 'ref: refs/heads/unborn'}\n`),
    writeFile(
      join(folder, 'config'),
      `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${objectFormat === 'sha256' ? 'sha256' : 'sha1'}\n`,
    ),
    ...['info/exclude', 'info/attributes'].map((name) => copy(commonFolder, name)),
    ...['info/sparse-checkout', ...sharedIndexes].map((name) => copy(gitFolder, name)),
  ])
  const env = {
    ...lookingAt(top, environment).env,
    GIT_DIR: folder,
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
