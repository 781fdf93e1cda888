import { existsSync, realpathSync } from 'node:fs'
import path from 'node:path'
import type { Obstacle } from '../../shared/access.ts'
import { listOf } from '../../shared/wording.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { isInside } from '../system/paths.ts'
import type { Policy } from './backend.ts'
import { narrowest, nearestExisting, ownFolderOf } from './offer.ts'
import { accessTo } from './policy.ts'
import { settingIn } from './toolchains/settings.ts'

export interface Failure {
  output: string
  exitCode: number
  /** The command. */
  text: string
  cwd: string
  policy: Policy
  refusedHosts: Set<string>
  /** What the user's own servers had to do with it. */
  ofServers: Pick<Finding, 'cause' | 'explanation' | 'certain'> | null
  /** What is read-only because no snapshot holds it. */
  unkept: string[]
  systemFolders: readonly string[]
  warrantHome: WarrantHome
}

export interface Finding extends Obstacle {
  /** False when the path is missing outside too. The model is told the same either way, or it could map the disk. */
  certain: boolean
  /** The explanation without its advice to the model. */
  cause: string
  /** `request_access` can lift it. */
  grantable: boolean
}

const COMMAND_NOT_FOUND = 127
const GIT_CONFIG = /^(error|fatal): (could not (write|lock|commit) config file|unable to write upstream branch)/m
/** Git tries to drop a deleted branch's settings, whether or not it has any. */
const BRANCH_DELETED = /^error: .*\nwarning: update of config-file failed\nDeleted branch/gim
const READ_ONLY = /read-only file system|EROFS/i
/** Seatbelt refuses reading and writing in the same words. */
const FORBIDDEN = /operation not permitted|EPERM/i
const NO_DATABASE = /readonly database/
const BUSY = /resource busy|EBUSY/i
const MISSING =
  /no such file or directory|ENOENT|cannot find module|not a git repository:|does not exist|normalize alternate object/i
const NO_NETWORK =
  /could not resolve host|network is unreachable|temporary failure in name resolution|EAI_AGAIN|ENETUNREACH/i
/** These change a folder's list of names, so a grant of the one file would not help. */
const CHANGES_FOLDER = /remove|move|rename|link|rmdir/i
const MAKES_FOLDER = /mkdir|creat\w* (\w+ ){0,3}(dir|folder)|create_dir/i
/** How npm, pnpm, Yarn, Bun, pip, uv, Cargo, Go, Maven and Gradle report a registry that wants a login. */
const NO_LOGIN =
  /npm (error|ERR!) code (E401|ENEEDAUTH)|ERR_PNPM_FETCH_401|YN0041|^error:? .*(Request failed \\?"401|GET \S+ - 401)|401 Error, Credentials|lack of valid authentication credentials|no token found for|^go: .*: 401 Unauthorized|Could not (transfer|GET).*status( code)?:? 401/m
const OTHER_STORE = /currently linked from the store at\s+"([^"\n]+)\/v\d+"/
const CREATES = /cannot (touch|create)/
/** A shell that could not open a file. When that is missing outside too, it was to be written. */
const REDIRECTS = /: line \d+: [^:]+: No such/
const NO_PRIVILEGES = /"no new privileges" flag|sudo.* (should be|must be) owned by uid 0|effective uid is not 0/
/** In quotes, or bare. The last is what shells and coreutils put before the error's text. */
const PATHS =
  /['"‘`]([^'"’`\n]+)['"’`]|(?<![\w:/.])((?:\.\.|~)?\/[^\s:'"’`,)]+)|: (?![^:]* \/)([^:\n'"‘`]+): (?=Read-only|No such|Operation not)/g

const found = (cause: string): Finding => ({ cause, explanation: cause, offer: null, certain: true, grantable: false })

const grantable = (cause: string, offer: Obstacle['offer'] = null) => ({ ...found(cause), offer, grantable: true })

/** `purpose` begins the sentence that tells the model how to get past it. */
const escalable = (cause: string, purpose: string): Finding => ({
  ...found(cause),
  explanation: `${cause} ${purpose}, it needs approval to run outside the sandbox (require_escalated).`,
})

function pathsIn(line: string, { cwd, warrantHome }: Failure): string[] {
  return [...line.matchAll(PATHS)]
    .map((match) => warrantHome.resolve(cwd, match[1] ?? match[2] ?? match[3] ?? ''))
    .toReversed()
}

const guardFinding = (file: string): Finding =>
  /\/\.codex(\/config\.toml)?$/.test(file)
    ? found(`${file} holds settings that limit the agent, so only the user can change it.`)
    : escalable("Git's folder, hooks, config and worktree list are guarded in the sandbox.", `To change ${file}`)

const isGuarded = ({ guards }: Policy, file: string): boolean =>
  guards.some((guard) => guard.kind !== 'pinned' && isInside(guard.path, file))

function readOnlyFinding(line: string, failure: Failure): Finding {
  for (const file of pathsIn(line, failure)) {
    if (accessTo(failure.policy.exposures, file) !== 'write') {
      const own = ownFolderOf(file, MAKES_FOLDER.test(line), failure)
      if (own) return grantable(`The sandbox does not let commands write to ${own.path}.`, own.offer)
      const needed = CHANGES_FOLDER.test(line.replaceAll(PATHS, '')) ? path.dirname(file) : file
      return grantable(`The sandbox does not let commands write to ${file}.`, narrowest(needed, 'write', failure))
    }
    if (isGuarded(failure.policy, file)) return guardFinding(file)
  }
  return found('The command tried to write where the sandbox allows only reading.')
}

function busyFinding(line: string, failure: Failure): Finding | null {
  const guarded = (file: string): boolean =>
    /\/\.(git|codex)(\/|$)/.test(file) && failure.policy.guards.some((guard) => guard.path === file)
  const file = pathsIn(line, failure).find(guarded)
  return file ? guardFinding(file) : null
}

function unseenFinding(line: string, failure: Failure): Finding | null {
  const { policy, systemFolders, exitCode } = failure
  const unseen = (file: string): boolean =>
    accessTo(policy.exposures, file) === 'hidden' &&
    (existsSync(file) || !isInside('/tmp', file)) &&
    // What starts like no path of this machine is more likely a route, such as /api/users.
    nearestExisting(file) !== path.sep &&
    ![...systemFolders, '/proc', '/dev'].some((folder) => isInside(folder, file))
  // A link in the project that leads out of it fails under its own name.
  const file = pathsIn(line, failure)
    .flatMap((named) => (existsSync(named) ? [named, realpathSync(named)] : [named]))
    .find(unseen)
  if (!file) return null
  const explanation = `${file} is outside the granted folders, so the sandbox does not show it even if it exists.`
  if (existsSync(file)) return grantable(explanation, narrowest(file, CREATES.test(line) ? 'write' : 'read', failure))
  const creates = CREATES.test(line) || (REDIRECTS.test(line) && exitCode !== COMMAND_NOT_FOUND)
  if (creates && existsSync(path.dirname(file))) return grantable(explanation, narrowest(file, 'write', failure))
  return { ...grantable(explanation), certain: false }
}

function forbiddenFinding(line: string, failure: Failure): Finding | null {
  const { policy } = failure
  const readOnly = (file: string): boolean => accessTo(policy.exposures, file) === 'read' || isGuarded(policy, file)
  return pathsIn(line, failure).some(readOnly) ? readOnlyFinding(line, failure) : unseenFinding(line, failure)
}

function findingIn(line: string, failure: Failure): Finding | null {
  const closed = (file: string): boolean =>
    accessTo(failure.policy.exposures, file) !== 'write' && ownFolderOf(file, true, failure) !== null
  // Node reports a folder that it may not make as missing.
  const unmade = MAKES_FOLDER.test(line) && [MISSING, FORBIDDEN].some((words) => words.test(line))
  if (unmade && pathsIn(line, failure).some(closed)) return readOnlyFinding(line, failure)
  if (MISSING.test(line)) return unseenFinding(line, failure)
  if (FORBIDDEN.test(line)) return forbiddenFinding(line, failure)
  return BUSY.test(line) ? busyFinding(line, failure) : null
}

function packagesFinding(failure: Failure): Finding | null {
  if (NO_LOGIN.test(failure.output))
    return escalable('The registry wants a login, and commands in the sandbox have no credentials.', 'To use those')
  const store = OTHER_STORE.exec(failure.output)?.[1]
  if (!store || accessTo(failure.policy.exposures, store) === 'write') return null
  const cause = `pnpm installed these packages from ${store}, which the sandbox does not let it write to.`
  return grantable(cause, narrowest(store, 'write', failure))
}

/**
 * A virtual environment links to the Python that made it. Where that is hidden, an activated one falls back on the
 * system's without a word, so the output cannot tell.
 */
function pythonFinding(failure: Failure): Finding | null {
  const { text, cwd, policy, systemFolders, warrantHome } = failure
  const isShown = (file: string): boolean =>
    accessTo(policy.exposures, file) !== 'hidden' || systemFolders.some((top) => isInside(top, file))
  for (const word of text.split(/[\s'";&|=()]+/).filter((each) => each.includes('/bin/'))) {
    const environment = warrantHome.resolve(cwd, path.dirname(path.dirname(word)))
    const settings = path.join(environment, 'pyvenv.cfg')
    const bin = existsSync(settings) && isShown(realpathSync(settings)) && settingIn(settings, 'home', warrantHome.user)
    if (!bin || isShown(bin)) continue
    const cause = `${environment} needs the Python in ${path.dirname(bin)}, which is outside the granted folders.`
    if (!existsSync(bin)) return { ...grantable(cause), certain: false }
    return grantable(cause, narrowest(path.dirname(bin), 'read', failure))
  }
  return null
}

/** `pnpm install | tail` exits with 0 whatever pnpm did. A program that only prints or searches may be quoting a log. */
function pipedFinding(lines: string[], failure: Failure): Finding | null {
  if (!/\|\s*(tail|head|tee)\b/.test(failure.text) || /\b(cat|rg|grep|sed|git (log|show|diff))\b/.test(failure.text))
    return null
  const refusal = lines.find((line) => READ_ONLY.test(line) && !/warn/i.test(line))
  return refusal ? readOnlyFinding(refusal, failure) : packagesFinding(failure)
}

/** Programs name the file in their own way, if at all, and a script may carry on and succeed. */
function unkeptFinding(lines: string[], failure: Failure): Finding | null {
  const { unkept, exitCode } = failure
  const refusals = lines.filter((line) => [READ_ONLY, BUSY, FORBIDDEN, NO_DATABASE].some((words) => words.test(line)))
  const files = refusals.flatMap((line) => pathsIn(line, failure))
  const named = unkept.filter(
    (each) => files.some((file) => isInside(each, file)) || refusals.some((line) => line.includes(path.basename(each))),
  )
  const suspects = named.length === 0 && refusals.length > 0 && files.length === 0 && exitCode !== 0 ? unkept : named
  if (suspects.length === 0) return null
  return grantable(
    `No snapshot holds ${listOf(suspects)}, so it stays read-only until the user allows changes that cannot be undone.`,
  )
}

export function findObstacle(failure: Failure): Finding | null {
  const { output, exitCode, refusedHosts } = failure
  if (refusedHosts.size > 0) return found(`Network access to ${[...refusedHosts].join(', ')} was not approved.`)
  // Git may report this and still exit with 0.
  if (GIT_CONFIG.test(output.replaceAll(BRANCH_DELETED, '')))
    return escalable("Git's config is read-only in the sandbox, so it was not changed.", 'To change it')
  const ofPython = pythonFinding(failure)
  if (ofPython) return ofPython
  const lines = output
    .split('\n')
    .slice(-200)
    .map((line) => line.slice(0, 1000))
  const unkept = unkeptFinding(lines, failure)
  if (unkept || exitCode === 0) return unkept ?? pipedFinding(lines, failure)
  const ofServers = failure.ofServers && { ...found(''), ...failure.ofServers }
  if (ofServers?.certain) return ofServers
  const readOnly = lines.find((line) => READ_ONLY.test(line))
  if (readOnly) return readOnlyFinding(readOnly, failure)
  const ofPackages = packagesFinding(failure)
  if (ofPackages) return ofPackages
  if (NO_NETWORK.test(output)) {
    return escalable(
      'The sandbox reaches the network only through its HTTP proxy.',
      'If this program cannot use one (ssh, say)',
    )
  }
  if (NO_PRIVILEGES.test(output)) return escalable('A command cannot gain privileges in the sandbox.', 'For that')
  for (const line of lines) {
    const finding = findingIn(line, failure)
    if (finding) return finding
  }
  return ofServers
}
