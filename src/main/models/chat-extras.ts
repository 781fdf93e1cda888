import * as z from 'zod'

const Detail = z.looseObject({
  type: z.string().nullish(),
  index: z.number().nullish(),
  text: z.string().nullish(),
  summary: z.string().nullish(),
})
type Detail = z.infer<typeof Detail>

const text = z.string().optional().catch(undefined)

/** What servers add to Chat Completions' messages and calls, and want back under the same names. */
export const Extras = z.object({
  reasoning_content: text,
  reasoning: text,
  reasoning_details: z.array(Detail).optional().catch(undefined),
  extra_content: z.looseObject({}).optional().catch(undefined),
})
export type Extras = z.infer<typeof Extras>

const joined = (a: string | null | undefined, b: string | null | undefined) =>
  a && b ? a + b : a || b || (a ?? b ?? undefined)

/** A signature covers a block's whole text, so the pieces in which it was streamed are put together again. */
function withDetail(details: Detail[], piece: Detail): Detail[] {
  const last = details.at(-1)
  const continues = last && last.type === piece.type && last.index === piece.index && !piece['data']
  if (!continues) return [...details, piece]
  const given = Object.fromEntries(Object.entries(piece).filter(([, value]) => value !== null && value !== ''))
  const texts = { text: joined(last.text, piece.text) ?? last.text, summary: joined(last.summary, piece.summary) }
  return [...details.slice(0, -1), { ...last, ...given, ...texts }]
}

export function mergeExtras(a: Extras, b: Extras): Extras {
  return {
    reasoning_content: joined(a.reasoning_content, b.reasoning_content),
    reasoning: joined(a.reasoning, b.reasoning),
    reasoning_details: b.reasoning_details?.length
      ? b.reasoning_details.reduce(withDetail, a.reasoning_details ?? [])
      : a.reasoning_details,
    extra_content: b.extra_content ?? a.extra_content,
  }
}

/** An output's raw item: its share of the assistant message's extras, the call's own, and text with its thought tags. */
export const ChatRaw = z.object({ message: Extras, call: Extras.optional(), content: text })
export type ChatRaw = z.infer<typeof ChatRaw>
