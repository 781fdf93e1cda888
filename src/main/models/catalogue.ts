import * as z from 'zod'
import familyData from '../../../resources/models.json' with { type: 'json' }
import presetData from '../../../resources/providers.json' with { type: 'json' }
import { Api, Effort } from '../../shared/models.ts'
import { Rates } from '../config/config-file.ts'

const pattern = z.string().transform((source) => new RegExp(source, 'i'))

const Quirks = z.strictObject({
  /** Other servers drop a freeform tool without a word, or refuse its calls later. */
  freeformTools: z.boolean().optional(),
  /** Its chat templates may refuse a system message that is not the first. */
  oneSystemMessage: z.boolean().optional(),
  /** Chat Completions takes `prompt_cache_key`. */
  chatCacheKey: z.boolean().optional(),
  /** Models with this prefix are cached only if a Chat Completions request asks for it. */
  chatCacheMarkFor: z.string().optional(),
  /** Headers that the SDK fills from the environment, and that are meant for this server. */
  accountHeaders: z.array(z.string()).optional(),
  /** What the list of models puts before each name. */
  listPrefix: z.string().optional(),
  /** Each response says what it cost. */
  reportsCost: z.boolean().optional(),
  /** A path that proves the key, where anyone may list the models. */
  keyCheck: z.string().optional(),
})

const Local = z.strictObject({
  inspector: z.enum(['ollama', 'lmstudio', 'llamacpp']),
  truncates: z.boolean(),
  howToRaise: z.string(),
})
export type Local = z.infer<typeof Local>

const ServerKind = z.strictObject({
  id: z.string(),
  name: z.string(),
  api: Api,
  baseUrl: z.string().nullable().default(null),
  /** The variable with which its SDK's users move it to another address. */
  baseUrlVariable: z.string().optional(),
  addressHint: z.string().nullable().default(null),
  addressPattern: pattern.optional(),
  envKey: z.string().nullable().default(null),
  suggestedModels: z.array(z.string()).default([]),
  /** Its id in the price data. */
  prices: z.string().optional(),
  /** It has a web search of its own, in its own API. `dollars` is the fee for each search. */
  hostedSearch: z.strictObject({ dollars: z.number() }).optional(),
  local: Local.optional(),
  quirks: Quirks.default({}),
})
export type ServerKind = z.infer<typeof ServerKind>

const Family = z.strictObject({
  window: z.int().optional(),
  maxOutput: z.int().optional(),
  /** Empty for a model that takes none. */
  efforts: z.array(Effort).optional(),
  /** The one effort with which it calls tools over Chat Completions. */
  chatEffort: Effort.optional(),
  /** Its maker lets it call tools only over Responses. */
  needsResponses: z.boolean().optional(),
  /** Over Responses it gives summaries and encrypted reasoning. */
  reasons: z.boolean().optional(),
  freeform: z.boolean().optional(),
  /** It was trained on apply_patch. Others get edit_file and write_file. */
  patches: z.boolean().optional(),
  /** False for one that cannot use its provider's web search. */
  searches: z.boolean().optional(),
  adaptiveThinking: z.boolean().optional(),
  /** Its thinking is valid only after the very prefix that led to it. */
  bindsThinking: z.boolean().optional(),
  /** It wants a thought signature on calls, and takes this one for a call that it did not make. */
  standInSignature: z.string().optional(),
  /** For models newer than the price data. `long` multiplies the rates of a request with more input than `above`. */
  price: z
    .strictObject({
      at: z.string(),
      rates: Rates,
      long: z.strictObject({ above: z.int(), input: z.number(), output: z.number() }).optional(),
    })
    .optional(),
})
export type Family = z.infer<typeof Family>

export const presets = z.array(ServerKind).parse(presetData)
const families = z.array(Family.extend({ match: pattern })).parse(familyData)

export const presetNamed = (id: string): ServerKind | undefined => presets.find((preset) => preset.id === id)

/** A local server is never known by its address, since anything may listen on its port. */
export const hostedAt = (address: string): ServerKind | undefined =>
  presets.find(({ local, baseUrl, addressPattern }) => !local && (baseUrl === address || addressPattern?.test(address)))

/** Each fact comes from the first row that matches and states it. A router's `vendor/` prefix does not count. */
export function familyOf(model: string): Family {
  const name = model.slice(model.lastIndexOf('/') + 1)
  return families.filter(({ match }) => match.test(name)).reduce<Family>((known, row) => ({ ...row, ...known }), {})
}
