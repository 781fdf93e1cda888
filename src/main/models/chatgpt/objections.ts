import { CHATGPT, USAGE_PAGE } from '../../../shared/chatgpt.ts'
import type { Remedy } from '../../../shared/models.ts'
import { ModelError, type ModelErrorKind } from '../model.ts'

const NOT_ALLOWED = 'This sign-in does not let Warrant use your ChatGPT plan. Sign in again, and allow that.'

/** The first row that fits the status and the code decides. */
const OBJECTIONS: { labels: RegExp; kind: ModelErrorKind; text: string; at?: Remedy['at'] }[] = [
  {
    labels: /subscription_sharing_usage_limit_exceeded/,
    kind: 'quota',
    // When it resets is not known: the limit may be the plan's, or the one that the user set for this app.
    text: `You have reached a usage limit of your ChatGPT plan. See ${USAGE_PAGE}, and continue when there is room, or with another model.`,
    at: 'usage',
  },
  {
    labels: /subscription_sharing_(usage|user)_unavailable/,
    kind: 'transient',
    text: 'ChatGPT cannot check your plan at the moment.',
  },
  {
    labels: /subscription_sharing_user_not_eligible/,
    kind: 'refused',
    text: 'This account cannot use its ChatGPT plan in other apps. That takes Plus or Pro, and a workspace that allows it.',
  },
  {
    labels: /subscription_sharing_unsupported_capability/,
    kind: 'invalid',
    text: 'A ChatGPT plan does not take part of the request.',
  },
  {
    labels: /subscription_sharing_route_not_supported/,
    kind: 'refused',
    text: 'A ChatGPT plan does not serve this kind of request. Look for a newer Warrant, or use an API key.',
  },
  {
    labels: /chatpass_v2_(scope_not_authorized|invalid_authorization_context)/,
    kind: 'refused',
    text: NOT_ALLOWED,
    at: 'signIn',
  },
  {
    labels: /subscription_sharing_invalid_user|\b401\b/,
    kind: 'authentication',
    text: 'ChatGPT did not accept your account, though the sign-in has not been revoked. Try again later.',
  },
]

/** What only a plan's requests are refused with. `said` is the sentence that quotes the service. */
export function planObjection(labels: string, param: string | number | undefined, said: string): ModelError | null {
  const known = OBJECTIONS.find((objection) => objection.labels.test(labels))
  if (!known) return null
  const { kind, text, at } = known
  const which = kind === 'invalid' && param ? ` It is "${param}".` : ''
  const error = new ModelError(kind, at === 'usage' ? text : `${text}${which}${said}`)
  if (at) error.remedy = { provider: CHATGPT, at }
  return error
}
