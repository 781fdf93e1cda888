import * as z from 'zod'
import { TurnId } from './ids.ts'
import { Usage } from './models.ts'

/** One request to the model. `usage` is null while it runs, and when its response broke off. */
export const Step = z.object({ step: z.int(), turnId: TurnId, model: z.string(), usage: Usage.nullable() })
export type Step = z.infer<typeof Step>

/** What the model is told apart from the conversation. The latest of each holds until it is replaced. */
export const Standing = z.enum(['permissions', 'user_instructions', 'project_instructions', 'notes', 'environment'])

export const ContextSection = z.enum(['instructions', 'tools', ...Standing.options, 'history'])
export type ContextSection = z.infer<typeof ContextSection>

export const ContextPart = z.object({
  section: ContextSection,
  /** Such as "user", "assistant", "call exec_command", "result" or a tool's name. */
  label: z.string(),
  text: z.string(),
  /** True when `text` is only the start of it. */
  cut: z.boolean(),
  /** Servers count only whole requests, so this is the part's share of the total by size. */
  tokens: z.int(),
})
export type ContextPart = z.infer<typeof ContextPart>

export const StepContext = Step.extend({
  /** In the order of the request. */
  parts: z.array(ContextPart),
  /** The server's count when there is a usage, else an estimate. The parts add up to it. */
  tokens: z.int(),
  /** How many of the parts lie wholly in the prefix that the server had cached. */
  cachedParts: z.int(),
})
export type StepContext = z.infer<typeof StepContext>
