import * as z from 'zod'
import { ModeLimit, SandboxStatus } from './access.ts'
import { ChatGptStatus } from './chatgpt.ts'
import { ChoiceId } from './ids.ts'
import { ModelChoice, Preset, Provider } from './models.ts'

export const Setup = z.object({
  /** On the desktop the system's dialog chooses folders and `link/open` opens links; in a browser the page does. */
  host: z.enum(['desktop', 'browser']),
  /** Where a typed key goes. `memory` lasts until Warrant ends. */
  keyStorage: z.enum(['keychain', 'memory']),
  presets: z.array(Preset),
  providers: z.array(Provider),
  chatGpt: ChatGptStatus,
  /** The model of threads that have chosen none. Null until one is configured and has the key that it needs. */
  defaultModel: ModelChoice.nullable(),
  configProblem: z.string().nullable(),
  /** That of config.toml. A project's own file can narrow it further. */
  modeLimit: ModeLimit.nullable(),
  sandbox: SandboxStatus,
})
export type Setup = z.infer<typeof Setup>

/** A folder that the user picked and has not granted yet. The renderer refers to it by id, never by path. */
export const FolderChoice = z.object({
  id: ChoiceId,
  path: z.string(),
  /** The root of the repository that the folder is inside, when that is another folder. */
  repositoryRoot: z.string().nullable(),
  /** Set when the grant is wider than it looks: the home folder, or a worktree with its repository's git folder. */
  warning: z.string().nullable(),
})
export type FolderChoice = z.infer<typeof FolderChoice>
