import type { Family } from './catalogue.ts'
import { ModelError } from './model.ts'

/** What a server's refusals have taught about the requests that it takes. */
export interface Lessons {
  /** Parts that a request can do without, and that it refused. */
  without: readonly Optional[]
  /** Every assistant message must hold `reasoning_content`. */
  wantsReasoning?: true
  /** For the API that insists on a limit. */
  maxOutput: number
}

const USUAL_OUTPUT = 16_384
export const firstLessons = ({ maxOutput = USUAL_OUTPUT }: Family): Lessons => ({ without: [], maxOutput })

const OPTIONAL = {
  summary: /reasoning\.summary|reasoning summar/i,
  include:
    /\binclude\b.*encrypted|encrypted content is not supported|(parameter|field|argument)\W+include\b|^include\b/i,
  stream_options: /stream_options/,
  prompt_cache_key: /prompt_cache_key/,
  reasoning:
    /(?=.*\breasoning(_content|_details|["'`]))(?=.*(\bmessages\b|assistant)).*(unsupported|not (permitted|allowed|supported)|unknown|extra)/is,
}
type Optional = keyof typeof OPTIONAL
const NAMES: readonly Optional[] = ['summary', 'include', 'stream_options', 'prompt_cache_key', 'reasoning']

const WANTS_REASONING = /(?=.*reasoning_content).*(missing|required|back\b)/is
const LEAST_OUTPUT = 1024

/** "max_tokens: 128000 > 64000, which is the maximum", and the like. */
function limitIn(words: string, asked: number): number | undefined {
  if (!/max_?tokens/i.test(words)) return undefined
  const numbers = (words.match(/(?<![\w.:-])\d{4,6}\b/g) ?? []).map(Number)
  return numbers.find((number) => number >= LEAST_OUTPUT && number < asked)
}

/** Undefined unless the refusal teaches something new, so that the request is worth making again at once. */
export function learnFrom(error: unknown, known: Lessons): Lessons | undefined {
  if (!(error instanceof ModelError) || !['invalid', 'history', 'refused'].includes(error.kind)) return undefined
  const words = `${error.param ?? ''} ${error.message}`.trim()
  const refused = NAMES.find((name) => !known.without.includes(name) && OPTIONAL[name].test(words))
  if (refused) return { ...known, without: [...known.without, refused] }
  if (!known.wantsReasoning && WANTS_REASONING.test(words)) return { ...known, wantsReasoning: true }
  const limit = limitIn(words, known.maxOutput)
  return limit ? { ...known, maxOutput: limit } : undefined
}
