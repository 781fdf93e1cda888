import type { ThreadId } from '../../shared/ids.ts'
import type { Environment } from '../system/environment.ts'
import type { Granted } from './backend.ts'
import type { Run } from './command.ts'
import type { GitWatch } from './git-watch/git-watch.ts'
import type { Target } from './network/route.ts'
import type { Masker } from './output.ts'

/** What a thread's commands and programs may do. */
export interface CommandsOptions {
  threadId: ThreadId
  /** The folder in which the project's tools keep their caches. */
  cache: string
  grants: () => Granted[]
  /** Every folder that any agent can write. */
  untrusted: () => string[]
  /** What must stay as it is inside the folders that may be written. */
  protected?: () => string[]
  /** Settings in the granted folders that limit the agent, and so are read-only. */
  limiting?: () => string[]
  /** The variables that hold a model's key or an MCP server's token. */
  keyNames: () => string[]
  authorize: (target: Target, asker: Run) => Promise<boolean>
  /** Whether that is granted already. */
  allows?: (target: Target) => boolean
  /** Resolves once a fresh worktree has its packages. */
  arrived?: () => Promise<void>
  /** The user's variables, as they hold in the thread's folder. */
  variables?: (env: Environment) => Environment
  gitWatch?: GitWatch
  masker?: Masker
}
