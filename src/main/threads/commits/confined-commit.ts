import { existsSync } from 'node:fs'
import path from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import type { Permissions } from '../../access/permissions.ts'
import type { Committer } from '../../changes/diffs/commit.ts'
import { gitConfigFolder } from '../../git/config.ts'
import { globalValue, settingsForHooks, commitHooksIn } from '../../git/for-commit.ts'
import { environmentWith, lineOf } from '../../git/formats.ts'
import { settingsForSigning } from '../../git/outside.ts'
import { type Repository, repositoryOf, withoutRedirects } from '../../git/repository.ts'
import { type GitCall, tryGit } from '../../git/run.ts'
import type { GitSetup } from '../../git/settings.ts'
import type { Granted } from '../../sandbox/backend.ts'
import { covers } from '../../sandbox/policy.ts'
import type { Sandbox } from '../../sandbox/sandbox.ts'
import { isInside } from '../../system/paths.ts'
import { realPathOf } from '../../system/real-path.ts'
import { trustedFolders, isWithinReach } from '../../system/trusted-path.ts'
import type { ThreadRuntime } from '../runtime.ts'

export interface CommitOrder {
  fileIds: string[]
  message: string
  /** False only where the user has let the hooks run outside. */
  sandboxed: boolean
  signal?: AbortSignal
}

/** Git as the user, with their keys, and with no program of the agent's to find. */
async function authorOf(permissions: Permissions, sandbox: Sandbox, { top }: Repository, setup: GitSetup) {
  const { environment, warrantHome } = sandbox
  const writable = warrantHome.narrowerThanUser(permissions.writable())
  const env = {
    ...withoutRedirects(environment),
    PATH: (await trustedFolders(environment['PATH'], writable)).join(path.delimiter) || undefined,
    GIT_ALLOW_PROTOCOL: 'none',
  }
  const asked = await tryGit(['config', '--type=bool', 'commit.gpgsign'], { cwd: top, env })
  const signs = lineOf(asked.stdout) === 'true'
  const signing = signs && environmentWith(await settingsForSigning(setup, { top, warrantHome, writable }))
  return { author: { cwd: top, env: { ...env, ...signing }, hooks: true }, signs }
}

/** What a commit writes, whatever the thread's mode. Of a repository above the project, that is the git folder alone. */
async function writtenBy({ top, prefix, gitFolder, commonFolder }: Repository, held: Granted[]): Promise<Granted[]> {
  const root = path.resolve(top, prefix)
  const own: Granted = { ...held.find((grant) => grant.path === root), path: root, access: 'write' }
  if (prefix === '') return [own]
  const git: Granted = { path: gitFolder, access: 'write', gitFolder: await realPathOf(commonFolder) }
  return [own, git, { path: path.join(top, '.git'), access: 'read' }]
}

/** The hooks folder and the attributes that the user keeps outside the project, by key. Links are resolved. */
async function usersPaths(permissions: Permissions, { warrantHome, environment }: Sandbox, setup: GitSetup) {
  const hooks = setup.settings.findLast(({ key }) => key === 'core.hookspath')
  const attributes =
    globalValue(setup, 'core.attributesfile') ?? path.join(gitConfigFolder(warrantHome, environment), 'attributes')
  const named = {
    'core.hookspath': hooks && !setup.tracked.includes(hooks.file) ? hooks.value : '',
    'core.attributesfile': attributes,
  }
  const found: [string, string][] = []
  for (const [key, value] of Object.entries(named)) {
    const file = warrantHome.resolve(warrantHome.user, value)
    if (!(path.isAbsolute(value) || value.startsWith('~')) || !existsSync(file)) continue
    // The sandbox shows nothing through a link, and the agent's must not be followed for it.
    found.push([key, (await isWithinReach(file, permissions.writable())) ? file : await realPathOf(file)])
  }
  return found
}

/** Runs `work` with the user as the author. A sandboxed git has their hooks and filters, but none of their keys. */
export async function asCommitter(
  permissions: Permissions,
  sandbox: Sandbox,
  runtime: ThreadRuntime,
  { sandboxed, signal }: CommitOrder,
  work: (committer: Committer) => Promise<string>,
): Promise<string> {
  const { root } = runtime
  const [repository, setup] = await Promise.all([repositoryOf(root, sandbox.environment), sandbox.gitSettings.at(root)])
  const author = await authorOf(permissions, sandbox, repository, setup)
  const workWith = (git: Omit<GitCall, 'cwd'>) => {
    const hooked = { ...git, cwd: repository.top, hooks: true }
    return work({ ...author, repository, signal, hooked, warn: runtime.warn })
  }
  if (!sandboxed) return workWith({ env: withoutRedirects(sandbox.environment) })

  const paths = await usersPaths(permissions, sandbox, setup)
  const users = paths.map(([, file]): Granted => ({ path: file, access: 'read' }))
  const added = [...(await writtenBy(repository, permissions.grantsOf(runtime.thread))), ...users]
  const grants = (): Granted[] => [...permissions.grantsOf(runtime.thread), ...added]

  const alwaysShown = [setup.commonFolder, ...sandbox.systemFolders]
  // Git passes over a hook that it cannot see, without a word.
  for (const hook of commitHooksIn(setup)) {
    const real = await realPathOf(hook)
    const shown = alwaysShown.some((folder) => isInside(folder, real))
    if (shown || !existsSync(real) || covers(grants(), { path: real, access: 'read' })) continue
    const folder = isInside(repository.top, real) ? repository.top : path.dirname(real)
    throw new Refusal(
      `Hooks run in the sandbox, which does not show ${real}. Grant ${folder} to this project, or commit in a terminal.`,
    )
  }
  const env = environmentWith([...settingsForHooks(setup), ...paths])
  return runtime.apart(grants, ({ programs }) =>
    workWith({ env, confined: (subprocess) => programs.run(subprocess, 'git commit') }),
  )
}
