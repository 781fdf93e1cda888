import { EventEmitter, once } from 'node:events'
import { WebSocket } from 'ws'
import * as z from 'zod'
import { Subscriptions } from '../../src/renderer/connection/subscriptions.ts'
import { reduceApp, reduceThread } from '../../src/shared/reducers.ts'
import { SOCKET_PATH } from '../../src/shared/transport.ts'

/** With 32 at once on two cores, a long turn takes minutes. */
const PATIENCE_MS = 600_000

/** A window without a page: it follows the app, with the window's own subscriptions and reducers. */
export async function connect(address) {
  const { host, origin, hash } = new URL(address)
  const socket = new WebSocket(`ws://${host}${SOCKET_PATH}?${hash.slice(1)}`, { origin })
  const messages = new EventEmitter().setMaxListeners(0)
  socket.addEventListener('message', ({ data }) => {
    const { id, reply, frame } = JSON.parse(data)
    messages.emit(frame ? 'frame' : `reply ${id}`, frame ?? reply)
  })
  await once(socket, 'open')

  let lastId = 0
  const transport = {
    async call(method, params) {
      const id = ++lastId
      socket.send(JSON.stringify({ id, method, params }))
      return (await once(messages, `reply ${id}`))[0]
    },
    subscribe: (listener) => messages.on('frame', listener),
  }
  const subscriptions = new Subscriptions(transport)
  subscriptions.setOnline(true)

  async function call(method, params = {}) {
    const reply = await transport.call(method, params)
    if (!reply.ok) throw new Error(`${method}: ${reply.error}`)
    return reply.value
  }

  /** Resolves with the first truthy value of `look`, which is tried after each frame. */
  function until(look) {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`Waited in vain for ${look}`)), PATIENCE_MS).unref()
      const check = () => {
        const found = look()
        if (!found) return
        clearTimeout(timer)
        messages.off('frame', check)
        resolve(found)
      }
      messages.on('frame', check)
      check()
    })
  }

  async function watch(topic, reduce) {
    const view = {}
    view.stop = subscriptions.follow(topic, z.unknown(), {
      onEvent: (event) => void (view.state = reduce(view.state, event)),
      onRefusal: (message) => messages.emit('error', new Error(message)),
    })
    await until(() => view.state)
    return view
  }

  const app = await watch({ kind: 'app' }, reduceApp)
  const summary = (threadId) => app.state.threads.find(({ id }) => id === threadId)

  return {
    app,
    call,
    until,
    summary,
    watchThread: (threadId) => watch({ kind: 'thread', threadId }, reduceThread),
    ended: (threadId) => until(() => summary(threadId).state !== 'running' && summary(threadId)),
    /** Grants the folder, and returns its first thread. */
    async openFolder(path) {
      const choice = await call('folder/pick', { path, create: false })
      return call('project/open', { choiceId: choice.id, useRepositoryRoot: false, mode: 'auto' })
    },
    /** Drops the connection without a goodbye. */
    close: () => socket.terminate(),
  }
}
