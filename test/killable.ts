import { fork } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import { onTestFinished } from 'vitest'
import { WebSocket } from 'ws'
import { reduceApp, reduceThread } from '../src/shared/reducers.ts'
import { BIN } from './cli.ts'

/** Starts `warrant serve` with a fuse. Null if that killed it before it was ready. Every wait ends with its death. */
export async function startKillable(files, fuse = null) {
  const child = fork(BIN, ['serve', '--port', '0'], {
    cwd: files.project,
    env: { ...files.env, FUSE: JSON.stringify(fuse) },
    execArgv: ['--import', new URL('fuse.js', import.meta.url).href],
    silent: true,
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  let stderr = ''
  child.stderr.on('data', (text) => (stderr += text))
  const dead = once(child, 'exit').then(([, signal]) => {
    if (signal !== 'SIGKILL') throw new Error(stderr)
  })
  const printed = await Promise.race([once(child.stdout, 'data'), dead])
  if (!printed) return null
  const { origin, host, hash } = new URL(/http\S+/.exec(printed)[0])
  const socket = new WebSocket(`ws://${host}/socket?${hash.slice(1)}`, { origin }).on('error', () => {})
  await once(socket, 'open')

  const events = new EventEmitter()
  let serial = 0
  socket.on('message', (data) => {
    const { id, reply, frame } = JSON.parse(data)
    if (frame) socket.send(JSON.stringify({ id: 0, method: 'subscription/ack', params: frame }))
    events.emit(frame ? frame.subscription : `reply ${id}`, frame?.event ?? reply)
    events.emit('change')
  })

  async function call(method, params) {
    socket.send(JSON.stringify({ id: ++serial, method, params }))
    const [reply] = await once(events, `reply ${serial}`)
    if (!reply.ok) throw new Error(reply.error)
    return reply.value
  }

  async function watch(topic, reduce) {
    const [subscription, view] = [crypto.randomUUID(), { state: undefined }]
    events.on(subscription, (event) => (view.state = reduce(view.state, event)))
    await call('subscription/open', { subscription, topic })
    await until(() => view.state)
    return view
  }

  async function until(look) {
    while (!look()) await once(events, 'change')
    return look()
  }

  const views = new Map()
  const app = await watch({ kind: 'app' }, reduceApp)
  return {
    call,
    until,
    dead,
    stderr: () => stderr,
    kill: () => (child.kill('SIGKILL'), dead),
    summary: (threadId) => app.state.threads.find(({ id }) => id === threadId),
    view: (threadId) =>
      views.get(threadId) ?? views.set(threadId, watch({ kind: 'thread', threadId }, reduceThread)).get(threadId),
    /** Sets the next fuse, and returns how far the last one counted. */
    async setFuse(next) {
      child.send({ ...next })
      return (await once(child, 'message'))[0].count
    },
  }
}
