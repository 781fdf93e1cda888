import type { Environment } from '../config/home.ts'
import type { Keys } from '../config/keys.ts'

/** What only the desktop can do. Under `warrant serve` the page does both. */
export interface Desktop {
  /** Null when the user cancels. */
  chooseFolder(create: boolean): Promise<string | null>
  openLink(url: string): Promise<void>
}

/** All that differs between the desktop, `warrant serve` and `warrant exec`. */
export interface Host {
  environment: Environment
  keys: Keys
  desktop: Desktop | null
  /** False when nobody can answer a question. */
  attended: boolean
}
