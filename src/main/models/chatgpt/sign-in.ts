import { once } from 'node:events'
import type { ChatGptStatus } from '../../../shared/chatgpt.ts'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import type { Plan } from './plan.ts'
import type { Account, SignInRecord, Tokens } from './record.ts'

const WRONG_STATE =
  'A browser came back from another sign-in than this one: its "state" is wrong, so it was ignored. Use the latest page.'

const asSentence = (lead: string, error: unknown): string => `${lead}: ${messageOf(error).replace(/[^.?]$/, '$&.')}`

/** Signing in to the plan and out of it. A sign-in changes nothing of the last one until its ID token is verified. */
export function createSignIn({ service, record, events }: Plan) {
  let waiting: { attempt: AbortController; page: string | null } | null = null
  let problem: string | null = null

  function tell(what: string | null): void {
    problem = what
    events.emit('changed')
  }

  function status(): ChatGptStatus {
    const { accounts, tokens, noticed, models } = record.read()
    const listed = accounts.map(({ clientId, email }) => ({ id: clientId, email }))
    const titles = models.map(({ name, title = name }) => ({ name, title }))
    return {
      accounts: listed,
      titles,
      signedIn: !!tokens,
      notice: !!tokens && !noticed,
      page: waiting?.page ?? null,
      problem,
    }
  }

  async function revokeIn({ tokens, accounts: [account] }: SignInRecord): Promise<void> {
    if (tokens && account) await (await import('./oauth.ts')).revoke(service, account.clientId, tokens.refresh)
  }

  async function keep(account: Account, tokens: Tokens, signal: AbortSignal): Promise<void> {
    await record.change(async (before) => {
      signal.throwIfAborted()
      // Within one registration, revoking the old token might end the new one too.
      if (before.accounts[0]?.clientId !== account.clientId) await revokeIn(before).catch(() => {})
      // One that never got as far as an ID token is of no more use.
      const others = before.accounts.filter(({ clientId, subject }) => subject && clientId !== account.clientId)
      return { accounts: [account, ...others], tokens, models: [] }
    })
  }

  /** Returns the page to open. `afterwards` runs before the sign-in is said to be over. */
  async function begin(id: string | null, port: number, afterwards: () => Promise<void>): Promise<string> {
    const account = record.read().accounts.find(({ clientId }) => clientId === id) ?? null
    if (id !== null && !account) throw new Refusal('Warrant does not know that account.')
    waiting?.attempt.abort()
    const own: typeof waiting = (waiting = { attempt: new AbortController(), page: null })
    const { signal } = own.attempt
    const { beginSignIn } = await import('./oauth.ts')
    const { page, done, reject } = await beginSignIn(service, {
      ...{ account, port, hostId: await record.hostId() },
      onWrongState: () => tell(WRONG_STATE),
      onRegistered: (clientId) =>
        record.change(({ accounts }) => ({
          accounts: [...accounts.filter(({ subject }) => subject), { clientId, subject: null, email: null }],
        })),
      onSignedIn: (verified, tokens) => keep(verified, tokens, signal),
    })
    signal.addEventListener('abort', () => reject(signal.reason))
    if (signal.aborted) reject(signal.reason)
    void done
      .then(() =>
        afterwards().then(
          () => null,
          (error: unknown) => asSentence('You are signed in, but no model was chosen', error),
        ),
      )
      .catch((error: unknown) => asSentence('The sign-in failed', error))
      .then((outcome) => {
        if (waiting !== own) return
        waiting = null
        tell(outcome)
      })
    own.page = page
    tell(null)
    return page
  }

  function cancel(): void {
    if (!waiting) return
    waiting.attempt.abort()
    waiting = null
    tell('The sign-in was cancelled.')
  }

  async function wait(known: string | null): Promise<ChatGptStatus> {
    while (waiting?.page && problem === known) await once(events, 'changed')
    return status()
  }

  /** The client ids and the host's id stay, for the next sign-in. */
  async function signOut(): Promise<ChatGptStatus> {
    cancel()
    let failure: string | null = null
    await record.change(async (now) => {
      await revokeIn(now).catch((error: unknown) => {
        const told = asSentence('You are signed out here, but the sign-in was not revoked', error)
        failure = `${told} Disconnect Warrant in ChatGPT’s settings.`
      })
      return now.tokens && { tokens: null, models: [] }
    })
    tell(failure)
    return status()
  }

  async function noticed(): Promise<void> {
    await record.change(() => ({ noticed: true }))
    events.emit('changed')
  }

  return { events, status, begin, cancel, wait, signOut, noticed }
}

export type SignIn = ReturnType<typeof createSignIn>
