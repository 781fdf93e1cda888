import type { Config } from '../config/config-file.ts'
import type { Model } from '../models/model.ts'
import type { ParentTurn } from '../threads/parallel/children.ts'
import type { Children } from '../tools/child-agents.ts'
import type { Tool } from '../tools/tool.ts'

/** The model of a turn, and what it has to work with. */
export interface TurnConfiguration {
  model: Model
  config: Config
  web: { tools: Tool[]; hosted: boolean }
  /** Null at the depth where a thread can have no more. */
  children: ((parentTurn: ParentTurn) => Children) | null
  maxSteps?: number | undefined
  /** The checks run even if the turn changes no file, as under `--check`. */
  checksAnyway?: boolean | undefined
  outputSchema?: Record<string, unknown> | undefined
}
