import { Effort } from '../../shared/models.ts'
import { familyOf, hostedAt, type Family, type ServerKind } from './catalogue.ts'
import type { Endpoint } from './endpoint.ts'
import { inspect, recognise, type Served } from './local-servers.ts'
import { ModelError, type ContextWindow } from './model.ts'

/** An endpoint with all that the catalogue and the server itself tell about it. */
export interface Profile extends Endpoint {
  kind: ServerKind | undefined
  family: Family
  window: ContextWindow
  efforts: Effort[]
}

const RAISE_SETTING = 'Raise --context-window, or model_context_window in config.toml.'
const CHOOSE_ANOTHER = 'Choose a model with a larger context window.'

function windowOf(setting: number | null, kind: ServerKind | undefined, family: Family, served: Served): ContextWindow {
  const { truncates = false, howToRaise = CHOOSE_ANOTHER } = kind?.local ?? {}
  if (setting && setting < (served.window ?? Infinity)) return { tokens: setting, truncates, howToRaise: RAISE_SETTING }
  // A local server gives a model the length that it was started with, whatever the model could take.
  return { tokens: (kind?.local ? served.window : (served.window ?? family.window)) ?? null, truncates, howToRaise }
}

/** The nearest that the model takes, the lower first. An unknown model gets what the user asked for. */
function effortAmong(efforts: Effort[] | undefined, wanted: Effort | null): Effort | null {
  if (!wanted || !efforts) return wanted
  const rank = (effort: Effort) => Effort.options.indexOf(effort)
  return efforts.findLast((effort) => rank(effort) <= rank(wanted)) ?? efforts[0] ?? null
}

/** Without asking the server. */
export function profileOf(endpoint: Endpoint, kind = endpoint.server.kind, inspected?: Served): Profile {
  const served = inspected ?? endpoint.server.plan?.model(endpoint.model) ?? {}
  const family = familyOf(endpoint.model)
  const forced = endpoint.server.api === 'chat' ? family.chatEffort : undefined
  const efforts = forced ? [forced] : (served.efforts ?? family.efforts)
  return {
    ...endpoint,
    kind,
    family,
    window: windowOf(endpoint.contextWindow, kind, family, served),
    efforts: efforts ?? [],
    effort: forced ?? effortAmong(efforts, endpoint.effort),
  }
}

/** A hosted preset is asked nothing. */
export async function learnProfile(endpoint: Endpoint, signal: AbortSignal): Promise<Profile> {
  const { server, model } = endpoint
  const kind = server.kind ?? (await recognise(server, signal))
  const profile = profileOf(endpoint, kind, kind?.local && (await inspect(server, kind.local, model, signal)))
  if (profile.window.truncates && profile.window.tokens === null)
    throw new ModelError(
      'refused',
      `${server.baseUrl} does not tell the context length of ${model}, and would drop part of a longer prompt ` +
        'without a word. Give it with --context-window, or as model_context_window in config.toml.',
    )
  return profile
}

/** Only the address proves a provider: a server that copies its API drops the tool, or calls it as a function. */
export function searchesItself(endpoint: Endpoint): boolean {
  const { api, baseUrl, hostedSearch, plan, kind } = endpoint.server
  const { family, effort } = profileOf(endpoint)
  // OpenAI refuses the tool at that effort.
  if (api === 'chat' || (api === 'responses' && effort === 'minimal')) return false
  const maker = plan ? kind : hostedAt(baseUrl)
  return hostedSearch ?? (maker?.hostedSearch !== undefined && maker.api === api && family.searches !== false)
}
