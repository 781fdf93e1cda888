import { existsSync, realpathSync, statSync } from 'node:fs'
import path from 'node:path'
import type { Access, Obstacle } from '../../shared/access.ts'
import type { Home } from '../config/home.ts'
import type { Policy } from './backend.ts'
import { isInside } from './paths.ts'
import { accessTo } from './policy.ts'

export interface Failure {
  output: string
  exitCode: number
  cwd: string
  policy: Policy
  refusedHosts: string[]
  systemFolders: readonly string[]
  home: Home
}

export interface Finding extends Obstacle {
  /** False when the path is missing outside too. The model is told the same either way, or it could map the disk. */
  certain: boolean
}

const ESCALATE = 'it needs approval to run outside the sandbox (require_escalated).'
const GIT_CONFIG = /could not (write|lock|commit) config file|unable to write upstream branch configuration/
const READ_ONLY = /read-only file system|EROFS/i
const MISSING = /no such file or directory|ENOENT|cannot find module|not a git repository:|does not exist/i
const NO_NETWORK =
  /could not resolve host|network is unreachable|temporary failure in name resolution|EAI_AGAIN|ENETUNREACH/i
const NO_PRIVILEGES = /"no new privileges" flag|sudo.* (should be|must be) owned by uid 0|effective uid is not 0/
/** In quotes, or bare. The last is what shells and coreutils put before the error's text. */
const PATHS = /['"‘`]([^'"’`\n]+)['"’`]|(?<![\w:/.])((?:\.\.|~)?\/[^\s:'"’`,)]+)|: ([^:\n'"‘]+): (?=Read-only|No such)/g

const found = (explanation: string, offer: Obstacle['offer'] = null, certain = true): Finding => ({
  explanation,
  offer,
  certain,
})

function pathsIn(line: string, { cwd, home }: Failure): string[] {
  return [...line.matchAll(PATHS)]
    .map((match) => home.resolve(cwd, match[1] ?? match[2] ?? match[3] ?? ''))
    .toReversed()
}

function nearestExisting(file: string): string {
  return existsSync(file) || path.dirname(file) === file ? file : nearestExisting(path.dirname(file))
}

/** The least that would help: the path itself to read, its nearest folder to write. Never the home folder or the system. */
function narrowest(file: string, access: Access, { home, systemFolders }: Failure): Obstacle['offer'] {
  const existing = realpathSync(nearestExisting(file))
  const folder = statSync(existing).isDirectory() ? existing : path.dirname(existing)
  const offered = (access === 'write' ? [folder, existing] : [existing]).find(
    (candidate) =>
      !isInside(candidate, home.user) &&
      !isInside(home.root, candidate) &&
      candidate !== '/tmp' &&
      ![...systemFolders, '/proc', '/dev', '/run'].some((system) => isInside(system, candidate)),
  )
  return offered ? { path: offered, access } : null
}

function readOnlyFinding(line: string, failure: Failure): Finding {
  const { exposures, guards } = failure.policy
  for (const file of pathsIn(line, failure)) {
    if (accessTo(exposures, file) !== 'write') {
      return found(`The sandbox does not let commands write to ${file}.`, narrowest(file, 'write', failure))
    }
    if (guards.some((guard) => guard.kind !== 'pinned' && isInside(guard.path, file))) {
      return found(`Git's hooks, config and worktree list are read-only in the sandbox. To change ${file}, ${ESCALATE}`)
    }
  }
  return found('The command tried to write where the sandbox allows only reading.')
}

function unseenFinding(line: string, failure: Failure): Finding | null {
  const { policy, systemFolders } = failure
  const unseen = (file: string): boolean =>
    accessTo(policy.exposures, file) === 'hidden' &&
    (existsSync(file) || !isInside('/tmp', file)) &&
    ![...systemFolders, '/proc', '/dev'].some((folder) => isInside(folder, file))
  const file = pathsIn(line, failure).find(unseen)
  if (!file) return null
  const explanation = `${file} is outside the granted folders, so the sandbox does not show it even if it exists.`
  return existsSync(file) ? found(explanation, narrowest(file, 'read', failure)) : found(explanation, null, false)
}

/** Tells from a command's last output whether the sandbox got in its way. */
export function findObstacle(failure: Failure): Finding | null {
  const { output, exitCode, refusedHosts } = failure
  if (refusedHosts.length > 0) return found(`Network access to ${refusedHosts.join(', ')} was not approved.`)
  // Git may report this and still exit with 0.
  if (GIT_CONFIG.test(output))
    return found(`Git's config is read-only in the sandbox, so it was not changed. To change it, ${ESCALATE}`)
  if (exitCode === 0) return null

  const lines = output
    .split('\n')
    .slice(-200)
    .map((line) => line.slice(0, 1000))
  const readOnly = lines.find((line) => READ_ONLY.test(line))
  if (readOnly) return readOnlyFinding(readOnly, failure)
  if (NO_NETWORK.test(output)) {
    return found(
      `The sandbox reaches the network only through its HTTP proxy. If this program cannot use one (ssh, say), ${ESCALATE}`,
    )
  }
  if (NO_PRIVILEGES.test(output)) return found(`A command cannot gain privileges in the sandbox: ${ESCALATE}`)
  for (const line of lines.filter((candidate) => MISSING.test(candidate))) {
    const finding = unseenFinding(line, failure)
    if (finding) return finding
  }
  return null
}
