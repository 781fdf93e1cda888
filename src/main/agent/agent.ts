import type { Model } from '../models/model.ts'
import type { Message } from '../store/history.ts'
import type { Tool, ToolContext } from '../tools/tool.ts'
import type { Transcript } from './transcript.ts'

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
  maxSteps: number
}

export type Ending = { status: 'completed'; error: null } | { status: 'paused' | 'failed'; error: string }
