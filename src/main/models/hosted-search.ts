import { hostedAt } from './catalogue.ts'
import type { Endpoint } from './endpoint.ts'
import { ModelError } from './errors.ts'
import { profileOf } from './profile.ts'

/** Only the address proves a provider: a server that copies its API drops the tool, or calls it as a function. */
export function searchesItself(endpoint: Endpoint): boolean {
  const { api, baseUrl, hostedSearch } = endpoint.server
  const { family, effort } = profileOf(endpoint)
  // OpenAI refuses the tool at that effort.
  if (api === 'chat' || (api === 'responses' && effort === 'minimal')) return false
  const maker = hostedAt(baseUrl)
  return hostedSearch ?? (maker?.hostedSearch !== undefined && maker.api === api && family.searches !== false)
}

const ABOUT_THE_TOOL = /web.?search|\btool.{0,3}type\b|\btype of tool\b|\btools[[.]\d+\]?\.type\b/i

/** For the failure of a request that offered the search. No repair of the history would help with this one. */
export function blamingSearch(error: unknown): unknown {
  const refused = error instanceof ModelError && (error.kind === 'invalid' || error.kind === 'refused')
  if (!refused || !ABOUT_THE_TOOL.test(error.message)) return error
  return new ModelError(
    'refused',
    `${error.message}\nIt seems not to offer its own web search. Set web_search = "disabled" in config.toml, or ` +
      "hosted_web_search = false in the provider's table to use your search service instead.",
  )
}
