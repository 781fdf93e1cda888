import { join } from 'node:path'
import type { Environment } from '../../system/environment.ts'

/** The user's shell, and the folders in which its tools keep things unless they are told otherwise. */
export interface User {
  env: Environment
  home: string
  /** XDG's folders. */
  config: string
  data: string
  cache: string
  /** A folder in ~/Library, for a tool that prefers it. Null on other systems, or if that XDG variable is set. */
  library: (name: string, unless?: string) => string | null
  /** The folders above the granted ones, where a tool looks for the version to run. */
  above: string[]
  /** The path that one of the row's `settings` names. `key` is a pattern. */
  settingIn: (file: string, key: string) => string | undefined
}

/** A folder that the user's own tool has filled. Commands get a private copy, which starts with what it holds. */
export interface Cache {
  /** Of the folder in the project's cache that serves where there can be no such copy. */
  name: string
  folder: string
  /** For a tool's home, which also holds credentials: only these show. The copy is then at another path. */
  parts?: string[]
  /** Such a home stays at its own path, and read-only but for its parts and these files. */
  inPlace?: { locks: string[] }
  /** Projects record its path, so it gets a copy even before the user has filled it. */
  evenIfMissing?: boolean
  /** The SQLite file, one folder down, that lists its content. */
  index?: string
}

/** A file of settings, which commands see without its credentials. */
export interface Settings {
  file: string
  format: 'lines' | 'toml' | 'yaml' | 'maven'
  /** The keys that stay, with the tables around them before a dot. Any other could hold a credential. */
  keeps: RegExp
  /** Its name in XDG's config folder. Without one, the copy shows at the file's own path where the system can do so. */
  config?: string
  /** The lines that it gets in the sandbox, whether or not the user has the file. */
  adds?: string
}

/** What a row's variables are made from, for one command. */
export interface Places {
  cwd: string
  temporary: string
  proxyPort: number | null
  /** Where the command finds the cache of that name. */
  at: (name: string) => string
  /** The copy of a file of settings, if there is one and it does not show at the file's own path. */
  copyOf: (file: string) => string | undefined
}

export interface Tool {
  /** Installed versions, and the files that choose one. */
  reads?: string[]
  caches?: Cache[]
  /** The commands that need those caches. Where a copy takes time, it is made before the first of them. */
  fetches?: RegExp
  settings?: Settings[]
  /** Changes the folders of the PATH. */
  path?: (folders: string[], places: Places) => string[]
  /** An undefined one is taken away. */
  variables?: (places: Places) => Environment
}

export const within = (folder: string, names: string): string[] => names.split(' ').map((name) => join(folder, name))
