import { mkdir, writeFile } from 'node:fs/promises'
import path from 'node:path'
import which from 'which'
import { Refusal } from '../../shared/errors.ts'
import type { ConfinedProgram, ProgramOrder } from '../sandbox/confined-programs.ts'
import { asSystemReads } from '../system/environment.ts'
import { isFolder, isInside } from '../system/paths.ts'
import type { Launch } from '../system/process.ts'
import { isWithinReach, trustedFolders } from '../system/trusted-path.ts'
import type { McpOptions } from './definitions.ts'
import { refuseMissing, tableToStart, type Starting } from './launch.ts'
import { checkScripts, codePathsOf } from './scripts.ts'

/** A server's program, ready to start. */
export interface Program extends Omit<Launch, 'tty'> {
  /** Null outside the sandbox. */
  confined: ConfinedProgram | null
  /** Call once it has ended. */
  release: () => void
}

const INHERITED =
  /^(HOME|LOGNAME|USER|SHELL|TERM|LANG|LC_ALL|TZ|TMPDIR|TEMP|TMP|(LOCAL)?APPDATA|COMSPEC|HOME(DRIVE|PATH)|PATHEXT|PROGRAM(DATA|FILES)|SYSTEM(DRIVE|ROOT)|USER(NAME|PROFILE)|WINDIR)$/i

/** The folders that an agent can write. One that was granted the whole home folder has nothing left to gain. */
function writableFolders({ warrantHome, permissions }: McpOptions): string[] {
  return warrantHome.narrowerThanUser([...permissions.writable(), warrantHome.file('caches')])
}

/** Not the project: npx, uv and Python all prefer what they find in the working folder. */
async function neutralFolder({ warrantHome }: McpOptions): Promise<string> {
  const folder = path.join(warrantHome.file('mcp'), 'work')
  await mkdir(folder, { recursive: true })
  // npx goes no further up than this in its search for packages and settings.
  await writeFile(path.join(folder, 'package.json'), '{}\n')
  return folder
}

/** `root` is the project or worktree in which a project's program works. Nothing is taken from a `writable` folder. */
async function launchOf(starting: Starting, root: string | null, writable: string[]): Promise<Omit<Launch, 'tty'>> {
  const { options, log } = starting
  const { warrantHome, environment } = options
  const table = tableToStart(starting)
  const { command = '', args = [] } = table
  const kept = starting.secrets.read()

  const env: Record<string, string> = {}
  for (const [name, value] of Object.entries(environment))
    if (value !== undefined && (INHERITED.test(name) || table.env_vars?.includes(name))) env[name] = value
  Object.assign(env, asSystemReads(table.env ?? {}))
  for (const name of table.secret_env ?? []) {
    env[name] = kept.values[name] ?? environment[name] ?? refuseMissing(`its ${name}`, options)
    log.hide(env[name])
  }
  const searched = await trustedFolders(env['PATH'] ?? environment['PATH'], writable)
  // An empty PATH would mean the working folder.
  env['PATH'] = searched.join(path.delimiter) || '/usr/bin:/bin'

  const given = table.cwd && warrantHome.resolve(root ?? warrantHome.user, table.cwd)
  const cwd = given || root || (await neutralFolder(options))
  if (!(await isFolder(cwd))) throw new Refusal(`Its working folder ${cwd} does not exist.`)
  const named = /[/\\]/.test(command) ? warrantHome.resolve(cwd, command) : command
  const file = await which(named, { path: env['PATH'], nothrow: true })
  if (!file) {
    const hint = /\s/.test(command) ? 'Give its arguments apart from it.' : 'Install it, or give its full path.'
    const unsearched = writable.length > 0 ? ' Folders that the agent can write are not searched.' : ''
    throw new Refusal(`There is no program ${command}. ${hint}${unsearched}`)
  }

  if (!root && !table.trust_writable_files) {
    const scripts = codePathsOf(table).map((script) => warrantHome.resolve(cwd, script))
    for (const source of [...(given ? [given] : []), file, ...scripts])
      if (!isInside(warrantHome.file('mcp'), source) && (await isWithinReach(source, writable)))
        throw new Refusal(
          `It would run outside the sandbox from ${source}, which the agent can change. ` +
            'Move that out of the granted folders, or accept the risk in its settings (trust_writable_files = true).',
        )
  }
  return { argv: [file, ...args], cwd, env }
}

/** The user's own program runs outside the sandbox. A project's runs where its thread's commands do. */
export async function programOf(
  starting: Starting,
  order: Required<Pick<ProgramOrder, 'text' | 'onQuestion' | 'onRevoked'>>,
): Promise<Program> {
  const { options, threadId } = starting
  const { warrantHome, store, permissions } = options
  const { projectId, expanded } = starting.definition
  const project = projectId && store.projects.get(projectId).path
  if (!threadId || !project) {
    const launch = await launchOf(starting, project, expanded.trust_writable_files ? [] : writableFolders(options))
    return { ...launch, confined: null, release() {} }
  }

  const root = store.threads.rootById(threadId)
  if (root !== project) await checkScripts(warrantHome, project, root, expanded)
  const programs = options.programsOf(threadId)
  const hasFullAccess = (): boolean => permissions.modeOf(store.threads.get(threadId)) === 'full-access'
  if (hasFullAccess()) {
    const launch = await launchOf(starting, root, writableFolders(options))
    const release = programs.keepOutside(hasFullAccess, order.onRevoked)
    // The mode may have changed meanwhile.
    programs.enforceMode()
    return { ...launch, confined: null, release }
  }

  const status = await options.sandboxStatus()
  if (status.state === 'off')
    throw new Refusal(
      `A project's program runs only in the sandbox, and there is none. ${status.cause} ` +
        'To run it with your own rights, import it in Settings, or give the thread Full access.',
    )
  // In the sandbox it may come from a folder that the agent can write, such as `.venv/bin`.
  const { argv, cwd } = await launchOf(starting, root, [])
  const confined = await programs.prepare({ ...order, argv, cwd, variables: expanded.env ?? {} })
  return { ...confined.launch, confined, release: () => confined.release() }
}
