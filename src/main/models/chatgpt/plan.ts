import { EventEmitter } from 'node:events'
import { CHATGPT } from '../../../shared/chatgpt.ts'
import { messageOf } from '../../../shared/errors.ts'
import type { WarrantHome } from '../../config/warrant-home.ts'
import type { Environment } from '../../system/environment.ts'
import { ModelError } from '../model.ts'
import { openRecord, type SignInRecord } from './record.ts'
import { serviceIn } from './service.ts'

const HOW = "Continue with ChatGPT in the window's settings, or run `warrant login`."

/** The answers after which a refresh token is of no more use. */
const ENDED: Record<string, string> = {
  token_expired: 'has expired',
  refresh_token_expired: 'has expired',
  refresh_token_invalidated: 'was revoked',
  refresh_token_reused: 'was also used elsewhere, as by a copy of it',
  invalid_refresh_token: 'is no longer valid',
  invalid_grant: 'has expired or was revoked',
}

export function signedOut(why = 'You are not signed in to ChatGPT.'): ModelError {
  const error = new ModelError('authentication', `${why} ${HOW}`)
  error.remedy = { provider: CHATGPT, at: 'signIn' }
  return error
}

/** The user's ChatGPT plan, which hands out tokens that are good. The OAuth library is loaded only for a refresh. */
export function openPlan(warrantHome: WarrantHome, environment: Environment) {
  const service = serviceIn(environment)
  const record = openRecord(warrantHome, service.record)
  const events = new EventEmitter<{ changed: [] }>()
  const handedOut = new Set<string>()
  let renewing: Promise<unknown> = Promise.resolve()

  /** A refresh token is good for one use. Whoever gets the lock second finds the new tokens, and takes those. */
  async function renew(stale: string): Promise<SignInRecord> {
    const { refresh, Declined } = await import('./oauth.ts')
    let ended: string | undefined
    const renewed = await record.change(async ({ tokens, accounts: [account] }) => {
      if (!account || tokens?.access !== stale) return null
      try {
        return { tokens: await refresh(service, account.clientId, tokens.refresh) }
      } catch (error) {
        if (!(error instanceof Declined && Object.hasOwn(ENDED, error.code)))
          throw new ModelError('transient', `The ChatGPT sign-in could not be renewed: ${messageOf(error)}`)
        ended = `Your ChatGPT sign-in ${ENDED[error.code]} (${error.code}).`
        return { tokens: null }
      }
    })
    if (!ended) return renewed
    events.emit('changed')
    throw signedOut(ended)
  }

  /** `rejected` is one that the API has just refused. It takes no signal: a refresh that is given up loses the sign-in. */
  async function token(rejected?: string): Promise<string> {
    let { tokens } = record.read()
    if (tokens && (tokens.access === rejected || Date.now() >= tokens.refreshAt)) {
      const [old, renewal] = [tokens, renew(tokens.access)]
      renewing = Promise.allSettled([renewing, renewal])
      ;({ tokens } = await renewal.catch((error: unknown) => {
        const passing = error instanceof ModelError && error.kind === 'transient'
        if (passing && old.access !== rejected && Date.now() < old.expiresAt) return { tokens: old }
        throw error
      }))
    }
    if (!tokens) throw signedOut()
    handedOut.add(tokens.access)
    return tokens.access
  }

  return {
    ...{ service, record, events, token },
    model: (name: string) => record.read().models.find((model) => model.name === name),
    /** For what the service says, which is stored and shown. */
    hide: (text: string): string => [...handedOut].reduce((left, each) => left.replaceAll(each, '[token]'), text),
    settled: () => renewing,
  }
}

export type Plan = ReturnType<typeof openPlan>
