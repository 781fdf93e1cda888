import type { Config } from '../config/config-file.ts'
import type { Keys } from '../config/keys.ts'
import type { Environment } from '../system/environment.ts'
import type { Tool } from './tool.ts'
import { webFetch } from './web-fetch.ts'
import { webSearch } from './web-search.ts'

export interface WebOptions {
  config: Config
  environment: Environment
  keys: Keys
  /** The model's provider has a search of its own. */
  searches: boolean
}

/** `hosted` says to offer the provider's own search. */
export function webTools({ config, searches, ...credentials }: WebOptions): { tools: Tool[]; hosted: boolean } {
  const enabled = config.web_search !== 'disabled'
  const service = enabled && !searches && config.search_service
  return {
    tools: [...(service ? [webSearch(service, credentials)] : []), webFetch(credentials.environment)],
    hosted: enabled && searches,
  }
}
