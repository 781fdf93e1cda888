import type { Config } from '../config/config-file.ts'
import type { Environment } from '../config/home.ts'
import type { Keys } from '../config/keys.ts'
import type { Tool } from './tool.ts'

export interface WebOptions {
  config: Config
  environment: Environment
  keys: Keys
  /** The model's provider has a search of its own. */
  searches: boolean
}

/** `hosted` says to offer the provider's own search. */
export function webTools(_options: WebOptions): { tools: Tool[]; hosted: boolean } {
  return { tools: [], hosted: false }
}
