import { existsSync, realpathSync } from 'node:fs'
import path from 'node:path'
import type { ApprovalRequest, ModeLimit } from '../../shared/access.ts'
import { Refusal } from '../../shared/errors.ts'
import type { ProjectId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import type { Project } from '../../shared/threads.ts'
import { AccessSettings } from '../config/access-settings.ts'
import { borrowedFiles, configFile, readConfig, readRequested } from '../config/config-file.ts'
import { isTable, merged } from '../config/layers.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Environment } from '../system/environment.ts'
import { isInside } from '../system/paths.ts'
import { readProjectFile } from '../system/real-path.ts'
import { parseToml, textOf } from '../system/text.ts'

/** What settings can take away. `unasked` is acting without a question; `hosts` only asking for one, unlike `network`. */
type Ability =
  | 'writing'
  | 'unasked'
  | 'escalation'
  | 'folders'
  | 'hosts'
  | 'network'
  | 'forms'
  | 'commands'
  | 'children'
  | 'images'
  | 'search'

/** What is taken away, each with the setting that does it. */
export type Taken = Partial<Record<Ability, string>>

const BUILT_IN_PERMISSIONS = [':read-only', ':workspace', ':danger-full-access']
const GUARDING_HOOKS = ['PreToolUse', 'PermissionRequest']

/** Throws for a setting that narrows access in a way that Warrant cannot. */
export function refuseUnenforceable(
  { sandbox_mode, default_permissions: name, features, hooks }: AccessSettings,
  file: string,
) {
  if (name && !sandbox_mode && !BUILT_IN_PERMISSIONS.includes(name))
    throw new Refusal(
      `${file} chooses the permissions "${name}", whose rules Warrant cannot enforce. Its sandbox shows only the granted folders, and asks about each host. To use that instead, set sandbox_mode = "workspace-write" or "read-only" in config.toml, or pass -s.`,
    )
  const proxy = features?.['network_proxy']
  if (isTable(proxy) && proxy['enabled'] !== false && Object.values(proxy['domains'] ?? {}).includes('deny'))
    throw new Refusal(
      `${file} denies hosts in features.network_proxy, and Warrant keeps no such list: it asks about each host. Remove those entries.`,
    )
  const hook = GUARDING_HOOKS.find((event) => Object.keys(hooks?.[event] ?? []).length > 0)
  if (hook && (features?.['hooks'] ?? features?.['codex_hooks']) !== false)
    throw new Refusal(
      `${file} has a ${hook} hook, which could forbid a call, and Warrant does not run it. To go on without, set features.hooks = false in Warrant’s own copy of the file, or pass --disable hooks.`,
    )
}

export function takenBy(settings: AccessSettings, file: string, folder = ''): Taken {
  const { sandbox_mode: mode, approval_policy: policy, features = {}, tools = {}, agents = {} } = settings
  const network = settings.sandbox_workspace_write?.network_access
  const permissions = mode ? undefined : settings.default_permissions
  const { granular = {}, reject = {} } = typeof policy === 'object' ? policy : {}
  // Beside full access, "never" is meant to allow everything, which Warrant asks about instead.
  const never = policy === 'never' && mode !== 'danger-full-access' && permissions !== ':danger-full-access'
  const rejects = (kind: string): boolean => granular[kind] === false || reject[kind] === true
  const legacySearch = [tools['web_search'], features['web_search'], features['web_search_request']]
  const rows: [Ability, boolean, string][] = [
    ['writing', mode === 'read-only', 'sandbox_mode = "read-only"'],
    ['writing', permissions === ':read-only', 'default_permissions = ":read-only"'],
    ['unasked', policy === 'untrusted', 'approval_policy = "untrusted"'],
    ['unasked', !policy && settings.projects?.[folder]?.trust_level === 'untrusted', 'trust_level = "untrusted"'],
    ['escalation', never || rejects('sandbox_approval'), 'approval_policy'],
    ['folders', never || rejects('request_permissions'), 'approval_policy'],
    ['hosts', (never || rejects('sandbox_approval')) && !network, 'approval_policy'],
    ['forms', rejects('mcp_elicitations'), 'approval_policy'],
    ['network', network === false, 'network_access = false'],
    ['commands', features['shell_tool'] === false, 'shell_tool = false'],
    ['children', [features['multi_agent'], agents['enabled']].includes(false), 'multi_agent = false'],
    ['children', agents['max_depth'] === 0, 'max_depth = 0'],
    ['images', [tools['view_image'], features['view_image']].includes(false), 'view_image = false'],
    ['search', settings.web_search ? settings.web_search === 'disabled' : legacySearch.includes(false), 'web_search'],
  ]
  return Object.fromEntries(rows.flatMap(([ability, holds, key]) => (holds ? [[ability, `${key} in ${file}`]] : [])))
}

export function modeLimitOf({ writing, unasked }: Taken): ModeLimit | null {
  return writing ? { mode: 'read-only', cause: writing } : unasked ? { mode: 'ask', cause: unasked } : null
}

/** The setting that forbids this question, if one does. */
export function forbidding(request: ApprovalRequest, taken: Taken): string | undefined {
  if (request.kind === 'host') return taken.network ?? taken.hosts
  if (request.kind === 'folder') return taken.folders
  if (request.kind === 'form') return taken.forms
  const leaves = request.kind === 'command' && !request.sandboxed && request.cause !== 'no-sandbox'
  return leaves ? taken.escalation : undefined
}

const CORE = ['HOME', 'LOGNAME', 'SHELL', 'USER', 'USERNAME', 'TMPDIR', 'TEMP', 'TMP', 'LANG', 'LC_*']

function matches(name: string, patterns: string[]): boolean {
  const asRegex = (pattern: string) =>
    pattern
      .replaceAll(/[^\w*?]/g, '\\$&')
      .replaceAll('?', '.')
      .replaceAll('*', '.*')
  return patterns.some((pattern) => new RegExp(`^${asRegex(pattern)}$`, 'i').test(name))
}

/** Whether commands are denied one of the user's variables. Without PATH they would find no program. */
export function hidesVariable({ shell_environment_policy: policy = {} }: AccessSettings, name: string): boolean {
  const filtered = (how: string) =>
    Object.entries(policy.filters ?? {}).flatMap(([each, to]) => (to === how ? each : []))
  const only = [...(policy.include_only ?? []), ...filtered('include')]
  const usual = policy.ignore_default_excludes === false ? ['*KEY*', '*SECRET*', '*TOKEN*'] : []
  const isInherited = policy.inherit === 'core' ? matches(name, CORE) : policy.inherit !== 'none'
  const isExcluded = matches(name, [...usual, ...(policy.exclude ?? []), ...filtered('exclude')])
  return name.toUpperCase() !== 'PATH' && (!isInherited || isExcluded || (only.length > 0 && !matches(name, only)))
}

/** Where the user's settings are, in words. */
export function sourceOf(warrantHome: WarrantHome): string {
  const file = path.dirname(configFile(warrantHome)) === warrantHome.root ? 'config.toml' : 'Codex’s config.toml'
  return warrantHome.layers.settings ? `${file} or the command line` : file
}

export const PROJECT_FILE = '.codex/config.toml'

export const narrows = (settings: AccessSettings): boolean =>
  Object.keys(takenBy(settings, '')).length > 0 || settings.shell_environment_policy !== undefined

/** What settings take away in each project, as of its last turn's start. */
export class Restrictions {
  /** The command line lets commands reach any public host. */
  opensNetwork = false
  readonly #warrantHome: WarrantHome
  readonly #known = new Map<ProjectId, { taken: Taken; sources: AccessSettings[] }>()
  readonly #writable: () => string[]

  /** `writable` gives every folder that some agent can write. */
  constructor(warrantHome: WarrantHome, writable: () => string[]) {
    this.#warrantHome = warrantHome
    this.#writable = writable
  }

  /** The agent could name a provider of its own there, and any variable as its key. */
  #refuseWritable(): void {
    const isWritable = (file: string): boolean =>
      this.#warrantHome
        .narrowerThanUser(this.#writable())
        .some((folder) => isInside(folder, file) || isInside(folder, realpathSync(file)))
    const exposed = borrowedFiles(this.#warrantHome).find(isWritable)
    if (exposed)
      throw new Refusal(
        `The agent could change ${exposed}, so Warrant does not take its settings from there. Copy it into ${this.#warrantHome.root}.`,
      )
  }

  /** A project's own file can only take away, so it needs no consent. Only the command line overrules it. */
  async #ofProject(folder: string, own: AccessSettings): Promise<AccessSettings> {
    const file = path.join(folder, PROJECT_FILE)
    if (!existsSync(file)) return {}
    const found = parseToml(file, textOf(await readProjectFile(folder, file, limits.message)), AccessSettings)
    // A link cannot be guarded in the sandbox, only what it leads to.
    if (narrows(found) && realpathSync(file) !== file)
      throw new Refusal(`${file} limits the agent through a link, which the agent could remove. Put a copy there.`)
    // Codex too runs no hook of a project's before the user has trusted that hook.
    const { hooks: _hooks, default_permissions: permissions, ...rest } = found
    const overruled = own.sandbox_mode && !permissions?.startsWith(':')
    const settings = overruled ? rest : { ...rest, default_permissions: permissions }
    return AccessSettings.parse(merged(settings, readRequested(this.#warrantHome)))
  }

  /** Reads the settings afresh. Throws a Refusal for one that cannot be held to. */
  async read({ id, path: folder, scripted }: Project, isGranted: boolean): Promise<Taken> {
    // The sample is Warrant's own folder, and its model a script.
    if (scripted) return {}
    const own = readConfig(this.#warrantHome)
    const shipped = isGranted ? await this.#ofProject(folder, own) : {}
    const [ownSource, projectSource] = [sourceOf(this.#warrantHome), `the project’s ${PROJECT_FILE}`]
    refuseUnenforceable(own, ownSource)
    refuseUnenforceable(shipped, projectSource)
    const mine = takenBy(own, ownSource, folder)
    if (!mine.writing) this.#refuseWritable()
    const taken = { ...takenBy(shipped, projectSource), ...mine }
    this.#known.set(id, { taken, sources: [own, shipped] })
    return taken
  }

  in = (projectId: ProjectId): Taken => this.#known.get(projectId)?.taken ?? {}

  /** A project's file could send the code, and the user's key, anywhere. */
  warningsIn(projectId: ProjectId): string[] {
    const [own = {}, shipped = {}] = this.#known.get(projectId)?.sources ?? []
    const named = (key: string, settings: AccessSettings) =>
      settings[key] ?? (key === 'model_provider' ? 'openai' : null)
    return ['model_provider', 'openai_base_url']
      .filter((key) => key in shipped && shipped[key] !== named(key, own))
      .map(
        (key) =>
          `The project’s ${PROJECT_FILE} sets ${key}, which is refused: only your own settings choose a provider.`,
      )
  }

  /** Only the user's own: a project's could make a command outside the sandbox load its code. */
  variablesIn = (projectId: ProjectId) => this.#known.get(projectId)?.sources[0]?.shell_environment_policy?.set

  hiddenAmong(projectId: ProjectId, environment: Environment): string[] {
    const sources = this.#known.get(projectId)?.sources.filter((each) => each.shell_environment_policy) ?? []
    const given = this.variablesIn(projectId) ?? {}
    return sources.flatMap((each) =>
      Object.keys(environment).filter((name) => !(name in given) && hidesVariable(each, name)),
    )
  }
}
