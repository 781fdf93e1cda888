// What one command gets to see: its folders and its variables.
import path from 'node:path'
import type { Environment } from '../system/environment.ts'
import { isInside } from '../system/paths.ts'
import { TAG_VARIABLE } from '../system/platform/table.ts'
import type { Granted } from './backend.ts'
import type { CommandFacts } from './command.ts'
import { agentEnvironment, sandboxEnvironment, withOnPath } from './environment.ts'
import type { Opened } from './opened.ts'
import type { CommandsOptions } from './options.ts'
import { covers, policyFor, policyInView, withReadOnly, type PolicyParts } from './policy.ts'
import type { Sandbox } from './sandbox.ts'
import type { Use } from './toolchains/toolchains.ts'

export interface Order extends Pick<CommandFacts, 'text' | 'cwd' | 'tty' | 'view'> {
  id: string
  signal: AbortSignal
  /** Has the last word on the variables. */
  environment?: ((env: Environment) => Environment) | undefined
}

/** A thread that may write nothing must not leave things in the cache for one that may. */
export const writes = (grants: readonly Granted[]): boolean => grants.some(({ access }) => access === 'write')

/** All that a command may see but its cache. Ask as late as possible, so that nothing starts on a revoked grant. */
export function partsOf(
  sandbox: Sandbox,
  options: CommandsOptions,
  { toolchains, provided, used }: Opened,
): PolicyParts {
  const { warrantHome, supervisor, systemFolders, alternates } = sandbox
  const grants = options.grants()
  const lent = grants.flatMap((grant) => alternates.of(grant, options.untrusted))
  for (const grant of grants) used.set(`${grant.access} ${grant.path}`, grant)
  const home = warrantHome.user
  const homeShows = systemFolders.some((top) => isInside(top, home)) && !covers(grants, { path: home, access: 'read' })
  const hidden = [warrantHome.root, supervisor.folder, ...(homeShows ? [home] : [])]
  return { grants, toolchains: [...toolchains.found.reads, ...lent], provided, hidden }
}

/** The tag marks every process of a command. */
export function marked(
  sandbox: Sandbox,
  options: CommandsOptions,
  { id, tty }: Order,
  bundled: string[],
): { tag: string; env: Environment } {
  const { supervisor, environment } = sandbox
  const tag = `${supervisor.id}:${id}`
  const env = withOnPath(
    agentEnvironment(options.variables?.(environment) ?? environment, options.keyNames(), tty),
    bundled,
  )
  return { tag, env: { ...env, [TAG_VARIABLE]: tag } }
}

interface Around extends Pick<Use, 'temporary' | 'copies' | 'layer'> {
  opened: Opened
  parts: PolicyParts
  /** What stays as it is inside the folders that may be written. */
  guarded: string[]
  bundled: string[]
}

export function confinementOf(sandbox: Sandbox, options: CommandsOptions, order: Order, around: Around) {
  const { id, cwd, view, environment } = order
  const { opened, parts, guarded, bundled, temporary, copies, layer } = around
  const {
    running: { proxyPort },
    gitConfig,
    toolchains,
  } = opened
  const shared: Granted | null = writes(parts.grants) ? { path: options.cache, access: 'write' } : null
  const granted = view
    ? policyInView(parts, view.standIns)
    : withReadOnly(policyFor({ ...parts, provided: parts.provided.concat(shared ?? []) }), guarded)

  const cache = (view?.standIns.cache ?? shared)?.path ?? path.join(temporary, '.cache')
  const proxyUrl = proxyPort === null ? null : `http://${id}:x@127.0.0.1:${proxyPort}`
  const { tag, env } = marked(sandbox, options, order, bundled)
  const { policy, variables: ofTools } = toolchains.equip({
    ...{ policy: granted, grants: parts.grants, cwd, PATH: env['PATH'] },
    ...{ temporary, proxyPort, cache, copies, layer },
  })
  const places = { home: sandbox.warrantHome.user, temporary, cache, gitConfig, proxyUrl, ofTools }
  const usual = sandboxEnvironment(env, places)
  return { tag, policy, env: environment?.(usual) ?? usual }
}
