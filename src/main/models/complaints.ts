import * as z from 'zod'
import { apiNames, type Remedy } from '../../shared/models.ts'
import { planObjection } from './chatgpt/objections.ts'
import { causeOf, wasLost } from './fetch-failure.ts'
import { ModelError, type ModelErrorKind } from './model.ts'
import type { Server } from './providers.ts'

const label = z.union([z.string(), z.number()]).optional().catch(undefined)
const Fields = z.object({
  message: z.string().optional().catch(undefined),
  /** What a gateway says in its place. */
  detail: z.string().optional().catch(undefined),
  code: label,
  type: label,
  param: label,
  n_ctx: z.int().positive().optional().catch(undefined),
  /** A router passes on here what the server behind it said. */
  metadata: z.object({ raw: z.string() }).optional().catch(undefined),
})
const Wrapper = z.object({ error: z.union([z.string(), z.looseObject({})]) })

/** Servers wrap an error in `error`, in a list, in both or in nothing. */
function fieldsOf(body: unknown): z.infer<typeof Fields> & { message: string } {
  if (Array.isArray(body)) return fieldsOf(body[0])
  const wrapper = Wrapper.safeParse(body)
  if (wrapper.success) return fieldsOf(wrapper.data.error)
  const fields = Fields.safeParse(body).data
  const message = fields?.message ?? fields?.detail ?? (typeof body === 'string' ? body : JSON.stringify(body))
  return {
    ...fields,
    message: [message, fields?.metadata?.raw]
      .join(' ')
      .trim()
      .replace(/^(\{\}|null)$/, ''),
  }
}

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'), 'i')

/** The first row that fits decides. `labels` sees the status, code, type and parameter; `words` sees the message. */
const KINDS: { kind: ModelErrorKind; labels?: RegExp; words?: RegExp }[] = [
  {
    kind: 'quota',
    labels: /insufficient_quota|credit_balance_exhausted|spend_limit_exceeded|billing_error|\b402\b/,
    words: /credit balance is too low/i,
  },
  { kind: 'authentication', labels: /invalid_api_key|authentication_error|\b401\b/, words: /valid API key/i },
  { kind: 'rate', labels: /rate_limit|slow_down|\b429\b/ },
  {
    kind: 'overflow',
    labels: /context_length_exceeded|exceed_context_size_error|request_too_large|\b413\b/,
    words: anyOf(
      /(prompt|input) (is )?too long/,
      /maximum context length/,
      /exceeds? .{0,30}context (window|length|size|limit)/,
      /input token count .{0,20}exceeds/,
    ),
  },
  // The model garbled a call this time.
  { kind: 'transient', labels: /tool_use_failed/ },
  { kind: 'refused', labels: /invalid_prompt|_policy|content_filter|model_not_found|permission_error|\b(403|501)\b/ },
  {
    kind: 'history',
    labels: /invalid_encrypted_content|invalid_image|\b(input|messages)[[.]/,
    words: anyOf(
      /no tool (call|output) found|tool call arguments|\btool_(use|result|calls|call_id)\b/,
      /\bitem (with id )?'|\bitem\[|\b(input|messages)[[.]\d/,
      /thought.signature|signature.{0,10}thinking/,
      /image[ _](input|url)|invalid image|process image/,
    ),
  },
  { kind: 'transient', labels: /server_error|overloaded|api_error|timeout_error|\b(408|409|5\d\d)\b/ },
  { kind: 'refused', labels: /not_found|\b40[45]\b/ },
  { kind: 'invalid', labels: /invalid_request|\b(400|422)\b/ },
  // A stream that fails without saying how.
  { kind: 'transient', labels: /^\s*(error)?\s*$/ },
]

/** Tells a model that is missing from a path that is. */
export const isAboutModel = (said: string): boolean => /\b(model|deployment)(\b|_|NotFound)/i.test(said)

/** What the user typed wrongly, where the answer shows it. */
function mistakeIn(kind: ModelErrorKind, status: number | undefined, said: string): Remedy['at'] | undefined {
  if (kind === 'authentication') return 'key'
  if (kind !== 'refused') return undefined
  if (status === 404 || status === 405) return isAboutModel(said) ? 'model' : 'baseUrl'
  return said.includes('model_not_found') ? 'model' : undefined
}

function lead(kind: ModelErrorKind, server: Server, at: Remedy['at'] | undefined): string {
  const { baseUrl, key, api } = server
  switch (kind) {
    case 'overflow':
      return "The thread no longer fits in the model's context window."
    case 'quota':
      return `The quota at ${baseUrl} is spent.`
    case 'authentication':
      if (!key) return `${baseUrl} needs an API key.`
      return `${baseUrl} rejected the API key${server.keySource === 'environment' ? ` in ${server.envKey}` : ''}.`
    case 'rate':
      return `${baseUrl} is limiting the rate of requests.`
    case 'transient':
    case 'unreachable':
      return `${baseUrl} failed.`
    case 'history':
      return `${baseUrl} objects to something in the thread's history.`
    case 'invalid':
    case 'refused': {
      if (at === 'model') return `${baseUrl} has no such model.`
      if (at !== 'baseUrl') return `${baseUrl} refused the request.`
      const address = api === 'anthropic' || baseUrl.endsWith('/v1') ? 'the address' : 'that the address ends in /v1'
      return `There is no ${apiNames[api]} API at ${baseUrl}. Check the choice of API, and ${address}.`
    }
  }
}

const UNIT_MS: Record<string, number> = { ms: 1, mil: 1, s: 1000, sec: 1000, m: 60_000, min: 60_000, h: 3_600_000 }

function delayIn(headers: Pick<Headers, 'get'> | undefined, message: string): number | undefined {
  const after = headers?.get('retry-after') || ''
  const [, words = ''] = /(?:try again|retry) (?:in|after) ((?:[\d.]+ ?[a-z]+ ?)+)/i.exec(message) ?? []
  const spans = [...words.matchAll(/([\d.]+) ?(ms|mil|sec|min|[smh])/g)].map(
    ([, count, unit = '']) => Number(count) * (UNIT_MS[unit] ?? NaN),
  )
  const delay = [
    Number(headers?.get('retry-after-ms') || NaN),
    Number(after || NaN) * 1000,
    Date.parse(after) - Date.now(),
    spans.length > 0 ? spans.reduce((sum, span) => sum + span) : NaN,
  ].find(Number.isFinite)
  return delay === undefined ? undefined : Math.max(0, Math.round(delay))
}

function windowIn(message: string): number | undefined {
  const found = /context length is (\d+)|> (\d+) maximum|tokens allowed \((\d+)\)/.exec(message)
  return Number(found?.slice(1).find(Boolean)) || undefined
}

/** Errors are stored and shown, and some servers quote the key back. */
function withoutKey(text: string, { key, plan, extras }: Server): string {
  const rest = key && key.length >= 8 ? text.replaceAll(key, '[key]') : (plan?.hide(text) ?? text)
  return extras.secrets.reduce((left, secret) => left.replaceAll(secret, '[key]'), rest)
}

/** A plan has no form, so only its model can be mistaken. */
export function leadingTo(at: Remedy['at'] | undefined, { id, plan }: Server, error: ModelError): ModelError {
  if (at && (!plan || at === 'model')) error.remedy = { provider: id, at }
  return error
}

/** Types what a server said, in an HTTP error or, without `response`, inside a stream. */
export function complaint(
  body: unknown,
  server: Server,
  response?: { status: number; headers: Pick<Headers, 'get'> },
): ModelError {
  const { code, type, param, n_ctx, ...fields } = fieldsOf(body)
  const message = withoutKey(fields.message, server).slice(0, 1000)
  const said = [response?.status, code, type, param].join(' ')
  const kind = KINDS.find(({ labels, words }) => labels?.test(said) || words?.test(message))?.kind ?? 'refused'
  const quote = message ? ` It said: ${message}` : response ? ` It answered with status ${response.status}.` : ''
  const at = mistakeIn(kind, response?.status, `${said} ${message}`)
  const error =
    (server.plan && planObjection(said, param, quote)) ??
    leadingTo(at, server, new ModelError(kind, lead(kind, server, at) + quote))
  error.param = param?.toString()
  error.mayPass = (response?.status ?? 0) >= 500
  error.retryAfterMs = delayIn(response?.headers, message)
  if (kind === 'overflow') error.windowTokens = n_ctx ?? windowIn(message)
  return error
}

const ABOUT_THE_TOOL = /web.?search|\btool.{0,3}type\b|\btype of tool\b|\btools[[.]\d+\]?\.type\b/i

/** For the failure of a request that offered the search. No repair of the history would help with this one. */
export function blamingSearch(error: unknown): unknown {
  const refused = error instanceof ModelError && (error.kind === 'invalid' || error.kind === 'refused')
  if (!refused || !ABOUT_THE_TOOL.test(error.message)) return error
  return new ModelError(
    'refused',
    `${error.message}\nIt seems not to offer its own web search. Set web_search = "disabled" in config.toml, or ` +
      "hosted_web_search = false in the provider's table to use your search service instead.",
  )
}

export function connectionError(
  error: unknown,
  server: Server,
  { answered, proxy }: { answered: boolean; proxy?: string },
): ModelError {
  const lost = answered || wasLost(error)
  const cause = withoutKey(causeOf(error), server)
  const message = `The connection to ${server.baseUrl}${proxy ? ` through the proxy ${proxy}` : ''} failed: ${cause}`
  return lost
    ? new ModelError('transient', message)
    : leadingTo('baseUrl', server, new ModelError('unreachable', message))
}
