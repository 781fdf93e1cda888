import type { Model } from '../models/model.ts'
import type { Message } from '../store/history.ts'
import type { Tool, ToolContext } from '../tools/tool.ts'
import type { Transcript } from './transcript.ts'

/** A required check did not pass. `forModel` is null when there is nothing that the model could do about it. */
export interface Shortfall {
  summary: string
  forModel: string | null
}

/** All that a turn's loop works with. */
export interface Agent {
  model: Model
  instructions: string
  cacheKey: string
  tools: readonly Tool[]
  context: Omit<ToolContext, 'show' | 'resultBytes'>
  transcript: Transcript
  /** The permissions and the environment as they are now. */
  situation: () => Message[]
  /** Runs the required checks when the model says that it is done. Null when they pass. */
  verify: () => Promise<Shortfall | null>
  maxSteps: number
}

export type Ending = { status: 'completed'; error: null } | { status: 'paused' | 'failed'; error: string }

export const COMPLETED: Ending = { status: 'completed', error: null }
