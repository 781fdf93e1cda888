import type { MatchLogic, ModelInfo } from '@pydantic/genai-prices'
import * as z from 'zod'
import type { Usage } from '../../shared/models.ts'
import type { Rates } from '../config/config-file.ts'
import type { Profile } from './profile.ts'

/** `input` includes the tokens read from the cache and those written to it. */
export interface Tokens {
  input: number
  cached: number
  written: number
  output: number
  /** What the server says that they cost. */
  dollars?: number | undefined
}

const amount = z.number().nonnegative()
const TICKS_PER_DOLLAR = 1e10
const Cost = z.union([
  // With the user's own key behind a router, its `cost` is only its fee.
  z
    .object({ is_byok: z.literal(true), cost: amount, cost_details: z.object({ upstream_inference_cost: amount }) })
    .transform(({ cost, cost_details: details }) => cost + details.upstream_inference_cost),
  z.object({ cost: amount }).transform(({ cost }) => cost),
  z.object({ cost: z.object({ total_cost: amount }) }).transform(({ cost }) => cost.total_cost),
  z.object({ cost_in_usd_ticks: amount }).transform((usage) => usage.cost_in_usd_ticks / TICKS_PER_DOLLAR),
])

/** The dollars that some servers add to a response's usage. */
export const costIn = (usage: unknown): number | undefined => Cost.safeParse(usage).data

export const NO_TOKENS: Tokens = { input: 0, cached: 0, written: 0, output: 0 }

export function addTokens(a: Tokens | null, b: Tokens | null): Tokens | null {
  if (!a || !b) return a ?? b
  return {
    input: a.input + b.input,
    cached: a.cached + b.cached,
    written: a.written + b.written,
    output: a.output + b.output,
    dollars: a.dollars === undefined || b.dollars === undefined ? undefined : a.dollars + b.dollars,
  }
}

function atRates({ input, cached, written, output }: Tokens, rates: Rates, times = { input: 1, output: 1 }): number {
  const read =
    (input - cached - written) * rates.input +
    cached * (rates.cached_input ?? rates.input) +
    written * (rates.cache_write ?? rates.input)
  return (read * times.input + output * rates.output * times.output) / 1e6
}

const stemOf = (name: string): string =>
  name
    .toLowerCase()
    .replace(/-(latest|\d{8}|\d{4}-\d\d-\d\d)$/, '')
    .replaceAll('.', '-')

const namesIn = (match: MatchLogic): string[] =>
  'or' in match ? match.or.flatMap(namesIn) : 'equals' in match ? [match.equals] : []

/** The price data also matches by prefix, which would give a new model the price of an older namesake. */
const isSame = (model: string, { id, match }: ModelInfo): boolean =>
  [id, ...namesIn(match)].some((name) => stemOf(name) === stemOf(model))

/** Null when the price is unknown. */
export async function dollarsFor(tokens: Tokens, profile: Profile): Promise<number | null> {
  const { rates, kind, family, model, server } = profile
  if (rates) return atRates(tokens, rates)
  if (kind?.local) return 0
  const { price } = family
  if (price && price.at === kind?.prices)
    return atRates(tokens, price.rates, price.long && tokens.input > price.long.above ? price.long : undefined)
  // No seller in the price data is reached without TLS, so the data need not be loaded.
  if (!kind && !server.baseUrl.startsWith('https:')) return null

  const { calcPrice, findProvider } = await import('@pydantic/genai-prices')
  const seller = findProvider(kind ? { providerId: kind.prices } : { providerApiUrl: server.baseUrl })
  const usage = {
    input_tokens: tokens.input,
    cache_read_tokens: tokens.cached,
    cache_write_tokens: tokens.written,
    output_tokens: tokens.output,
  }
  const found = seller && calcPrice(usage, model, { providerId: seller.id })
  return found && isSame(model, found.model) ? found.total_price : null
}

const count = (value: number): number => (Number.isFinite(value) ? Math.max(0, Math.round(value)) : 0)

/** `reported` is null when the server counted nothing, which leaves the cost unknown unless it is free. */
export async function usageOf(reported: Tokens | null, profile: Profile, searches = 0): Promise<Usage> {
  const { input, cached, written, output } = reported ?? NO_TOKENS
  const tokens = { input: count(input), cached: count(cached), written: count(written), output: count(output) }
  tokens.input = Math.max(tokens.input, tokens.cached + tokens.written)
  const billed = profile.rates ? undefined : reported?.dollars
  // A gateway that knows no price reports a cost of nothing.
  const isFree = profile.rates ? profile.rates.input + profile.rates.output === 0 : profile.kind?.local
  const dollars = billed || ((reported || isFree ? await dollarsFor(tokens, profile) : null) ?? billed ?? null)
  return {
    inputTokens: tokens.input,
    cachedInputTokens: tokens.cached,
    outputTokens: tokens.output,
    dollars: (dollars ?? 0) + searches * (profile.kind?.hostedSearch?.dollars ?? 0),
    unpriced: dollars === null,
  }
}
