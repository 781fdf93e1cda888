import { once } from 'node:events'
import { createServer } from 'node:http'
import { messageOf, Refusal } from '../../shared/errors.ts'

const SIGN_IN_MS = 10 * 60_000
const WRONG_STATE =
  'This is not the sign-in that Warrant started: its "state" is wrong. Use the page that Warrant opened last.'

interface Callback {
  /** 0 takes a free one. */
  port: number
  path: string
  state: string
  finish: (answer: URLSearchParams) => Promise<void>
  /** Anything on this machine can call, so a wrong `state` is told of and ends nothing. */
  onWrongState?: () => void
}

/** Listens on the loopback address for the browser to come back with this `state`, for ten minutes at most. */
export async function awaitBrowser({ port, path, state, finish, onWrongState }: Callback) {
  const { promise: done, resolve, reject } = Promise.withResolvers<void>()
  let used = false
  const server = createServer((request, response) => {
    const say = (status: number, text: string) =>
      response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' }).end(text)
    const url = URL.parse(request.url ?? '', 'http://127.0.0.1')
    if (url?.pathname !== path) return void say(404, 'There is no such page.')
    if (url.searchParams.get('state') !== state) return void (onWrongState?.(), say(400, WRONG_STATE))
    if (used) return void say(400, 'This page has been used already. Go back to Warrant.')
    used = true
    finish(url.searchParams).then(
      () => (say(200, 'You are signed in. Close this tab and go back to Warrant.'), resolve()),
      (error: unknown) => (say(400, 'The sign-in failed. Go back to Warrant, which says why.'), reject(error)),
    )
  })
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    throw new Refusal(`Warrant cannot listen for the browser on port ${port}: ${messageOf(error)}`)
  })
  const address = server.address()
  const redirectUrl = `http://127.0.0.1:${typeof address === 'object' ? address?.port : port}${path}`
  const timer = setTimeout(() => reject(new Refusal('it was not finished within ten minutes')), SIGN_IN_MS)
  const close = (): void => {
    clearTimeout(timer)
    server.close()
  }
  done.then(close, close)
  return { redirectUrl, done, reject }
}
