import * as z from 'zod'

export const Api = z.enum(['responses', 'chat', 'anthropic'])
export type Api = z.infer<typeof Api>

export const apiNames: Record<Api, string> = {
  responses: 'Responses',
  chat: 'Chat Completions',
  anthropic: 'Anthropic Messages',
}

export const Effort = z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'])
export type Effort = z.infer<typeof Effort>

/** A null effort leaves it to the model. */
export const ModelChoice = z.object({
  provider: z.string().min(1).max(256),
  model: z.string().trim().min(1).max(256),
  effort: Effort.nullable(),
})
export type ModelChoice = z.infer<typeof ModelChoice>

/** A kind of server that Warrant knows. */
export const Preset = z.object({
  id: z.string(),
  name: z.string(),
  api: Api,
  /** Null when each user has an address of their own, which `addressHint` shows the shape of. */
  baseUrl: z.string().nullable(),
  addressHint: z.string().nullable(),
  /** The variable that usually holds its key. Null for a server that needs none. */
  envKey: z.string().nullable(),
  keyInEnvironment: z.boolean(),
  local: z.boolean(),
  suggestedModels: z.array(z.string()),
})
export type Preset = z.infer<typeof Preset>

/** A server that is in config.toml, or a preset whose key Warrant has. */
export const Provider = z.object({
  id: z.string(),
  name: z.string(),
  preset: z.string().nullable(),
  api: Api,
  baseUrl: z.string(),
  /** `missing`: it needs a key or a sign-in and has none, so it cannot be used yet. */
  key: z.enum(['environment', 'typed', 'plan', 'none', 'missing']),
  /** False for one that is known only by its key in the environment. */
  removable: z.boolean(),
})
export type Provider = z.infer<typeof Provider>

/** A provider as typed into the form. Nulls take the preset's values, and a null key the one Warrant already has. */
export const ProviderDraft = z.object({
  /** The provider that it changes. */
  id: z.string().max(256).optional(),
  preset: z.string().max(64).nullable(),
  baseUrl: z.string().max(2048).nullable(),
  api: Api.nullable(),
  key: z.string().max(4096).nullable(),
})
export type ProviderDraft = z.infer<typeof ProviderDraft>

/** Where the user can mend what a provider refused: in a field of its form, by signing in, or on the plan's usage page. */
export const Remedy = z.object({ provider: z.string(), at: z.enum(['key', 'baseUrl', 'model', 'signIn', 'usage']) })
export type Remedy = z.infer<typeof Remedy>

export const ModelFacts = z.object({
  /** The efforts that it takes. Empty when it does not reason, or when Warrant cannot tell. */
  efforts: z.array(Effort),
  contextWindow: z.int().nullable(),
  /** Set when the window is too small to work in: how to raise it. */
  warning: z.string().nullable(),
  priced: z.boolean(),
})
export type ModelFacts = z.infer<typeof ModelFacts>

/** Input tokens include the cached ones. With `unpriced`, `dollars` leaves out requests whose price is unknown. */
export const Usage = z.object({
  inputTokens: z.int(),
  cachedInputTokens: z.int(),
  outputTokens: z.int(),
  dollars: z.number(),
  unpriced: z.boolean(),
})
export type Usage = z.infer<typeof Usage>

export const NO_USAGE: Usage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, dollars: 0, unpriced: false }

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cachedInputTokens: a.cachedInputTokens + b.cachedInputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    dollars: a.dollars + b.dollars,
    unpriced: a.unpriced || b.unpriced,
  }
}

export function formatDollars(dollars: number): string {
  return `$${dollars.toFixed(dollars > 0 && dollars < 0.1 ? 4 : 2)}`
}
