import type { Frame } from '../../shared/events.ts'
import {
  type Reply,
  SOCKET_PATH,
  SOCKET_UNAUTHORIZED,
  SocketMessage,
  type SocketRequest,
  type Transport,
} from '../../shared/transport.ts'

const TOKEN = 'token'

const tokenInAddress = () => new URLSearchParams(location.hash.slice(1)).get(TOKEN)

/** Moves the token from the address to this tab's storage, where it outlasts a reload and shows in no screenshot. */
function takeToken(): string {
  const token = tokenInAddress()
  if (token !== null) {
    sessionStorage.setItem(TOKEN, token)
    history.replaceState(null, '', location.pathname)
  }
  // Pasting a restarted server's address changes only the fragment, which loads nothing by itself.
  addEventListener('hashchange', () => {
    if (tokenInAddress() !== null) location.reload()
  })
  return sessionStorage.getItem(TOKEN) ?? ''
}

export type ConnectionStatus = 'connecting' | 'open' | 'lost' | 'unauthorized'

const RETRY_MS = 1000
const OFFLINE: Reply = { ok: false, error: 'The connection to Warrant is lost. Try again when it is back.' }

/** Reconnects by itself. Calls are never queued or repeated: the user decides whether to send again. */
export function socketTransport(onStatus: (status: ConnectionStatus) => void): Transport {
  const address = `${location.origin.replace(/^http/, 'ws')}${SOCKET_PATH}?token=${encodeURIComponent(takeToken())}`
  const listeners = new Set<(frame: Frame) => void>()
  const waiting = new Map<number | null, (reply: Reply) => void>()
  let lastId = 0
  let socket = connect()

  function connect(): WebSocket {
    const next = new WebSocket(address)
    next.onopen = () => onStatus('open')
    next.onmessage = ({ data }) => receive(SocketMessage.parse(JSON.parse(data)))
    next.onclose = ({ code }) => {
      for (const answer of waiting.values()) answer(OFFLINE)
      waiting.clear()
      if (code === SOCKET_UNAUTHORIZED) return onStatus('unauthorized')
      onStatus('lost')
      setTimeout(() => (socket = connect()), RETRY_MS)
    }
    return next
  }

  function receive(message: SocketMessage): void {
    if ('frame' in message) return listeners.forEach((listener) => listener(message.frame))
    waiting.get(message.id)?.(message.reply)
    waiting.delete(message.id)
  }

  return {
    call: (method, params) =>
      new Promise((resolve) => {
        if (socket.readyState !== WebSocket.OPEN) return resolve(OFFLINE)
        const request: SocketRequest = { id: ++lastId, method, params }
        waiting.set(request.id, resolve)
        socket.send(JSON.stringify(request))
      }),
    subscribe(listener) {
      listeners.add(listener)
      return () => void listeners.delete(listener)
    },
  }
}
