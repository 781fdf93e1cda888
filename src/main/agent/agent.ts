import type { Remedy } from '../../shared/models.ts'
import type { Model, ModelRequest } from '../models/model.ts'
import type { Message, Setup } from '../store/history.ts'
import type { Tool, ToolContext } from '../tools/tool.ts'
import type { Transcript } from './transcript.ts'

/** A required check did not pass. `forModel` is null when there is nothing that the model could do about it. */
export interface CheckFailure {
  /** Whole sentences. */
  summary: string
  forModel: string | null
}

/** By server, the wait that a rate limit has imposed, and the thread that met it. All threads back off together. */
export type Cooldowns = Map<string, { until: number; cause: string; by: string }>

/** All that a turn's loop works with. */
export interface Agent {
  model: Model
  instructions: string
  cacheKey: string
  cooldowns: Cooldowns
  /** Those of the latest `situation`. */
  tools: () => readonly Tool[]
  extras: Pick<ModelRequest, 'webSearch' | 'outputSchema'>
  context: Omit<ToolContext, 'show' | 'resultBytes'>
  transcript: Transcript
  /** The tools, the permissions, the notes and the environment as they are now. */
  situation: () => (Setup | Message)[]
  /** Runs the checks when the model says that it is done. Null unless a required one falls short. */
  verify: () => Promise<CheckFailure | null>
  maxSteps: number
}

export type Ending =
  | { status: 'completed'; error: null }
  | { status: 'paused' | 'failed'; error: string; remedy?: Remedy }

export const COMPLETED: Ending = { status: 'completed', error: null }
