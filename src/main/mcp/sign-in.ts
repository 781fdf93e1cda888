import { messageOf, Refusal } from '../../shared/errors.ts'
import { NeedsSignIn } from './faults.ts'
import type { Server } from './server.ts'

/** Returns the page to open. Once the user is through, the server starts afresh. */
export async function signIn(server: Server): Promise<string> {
  const { definition, log, options } = server
  if (!definition.table.url || !server.usable)
    throw new Refusal('Only a server with an address, once it is on, has a sign-in.')
  const attempt = new AbortController()
  server.signingIn?.abort()
  server.signingIn = attempt
  const over = (): void => {
    if (server.signingIn === attempt) server.signingIn = null
    options.changed()
  }
  try {
    const { beginSignIn } = await import('./oauth.ts')
    const { page, done } = await beginSignIn(server, attempt.signal)
    void done
      .then(() => (attempt.signal.aborted ? undefined : server.restart()))
      .catch((error: unknown) => {
        if (!attempt.signal.aborted) server.failure = new NeedsSignIn(log.redact(messageOf(error)).slice(0, 400))
      })
      .finally(over)
    options.changed()
    return page
  } catch (error) {
    over()
    throw error
  }
}

export async function signOut(server: Server): Promise<void> {
  const { secrets } = server
  await server.reset()
  secrets.change({ signIn: undefined })
  server.options.changed()
}
