import { Refusal } from '../../shared/errors.ts'
import type { Environment } from '../system/environment.ts'
import { environmentWith, fields } from './formats.ts'
import { type Git, type GitCall, tryGit } from './run.ts'

/** Git before 2.36 has no `git hook run`. An alias cannot replace a command, so only there does this one count. */
const HOOK_RUN = `alias.hook=!run() { file=$(git rev-parse --git-path "hooks/$3"); shift 4; test ! -x "$file" || "$file" "$@" >&2; }; run`

/** Runs a repository's hooks of one name, if it has any. A failure is a Refusal with their output. */
export async function runHook(name: string, args: string[], call: GitCall): Promise<void> {
  const { code, stderr } = await tryGit(['-c', HOOK_RUN, 'hook', 'run', '--ignore-missing', name, '--', ...args], call)
  if (code !== 0) throw new Refusal(`The ${name} hook failed:\n${stderr.trim() || `exit code ${code}`}`)
}

/** Switches off every hook of a repository with these keys in its config, which can define hooks of its own. */
export function withoutHooks(keys: string[]): Environment {
  const named = new Set(keys.flatMap((key) => /^hook\.(.+)\.(command|event)$/s.exec(key)?.[1] ?? []))
  return environmentWith([
    ['core.hooksPath', '/dev/null'],
    ['core.fsmonitor', 'false'],
    ...[...named].map((name): [string, string] => [`hook.${name}.enabled`, 'false']),
  ])
}

/** The keys that a repository's config has in one section, such as `hook` or `filter`. */
export const keysIn = async (git: Git, section: string): Promise<string[]> =>
  fields(await git(['config', '-z', '--name-only', '--get-regexp', `^${section}\\.`], { mayFindNothing: true }))
