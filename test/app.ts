import { EventEmitter, once } from 'node:events'
import { expect, onTestFinished } from 'vitest'
import { connectClient } from '../src/main/api/client.ts'
import { startEngine } from '../src/main/api/engine.ts'
import { WarrantHome } from '../src/main/config/warrant-home.ts'
import { keysInMemory } from '../src/main/config/keys.ts'
import { Frame } from '../src/shared/events.ts'
import { methods } from '../src/shared/methods.ts'
import { reduceApp, reduceThread } from '../src/shared/reducers.ts'
import { backend } from './backend.ts'
import { startModel } from './model-server.ts'
import { scratch } from './scratch.ts'

/** A scripted model, named in the scratch home's config.toml. Steps are used up in order; then it says "Done.". */
export async function connectModel(files, config = '', provider = '') {
  const steps = []
  const model = await startModel((reply, request) =>
    steps.length > 0 ? steps.shift()(reply, request) : reply.say('Done.'),
  )
  onTestFinished(() => {
    model.close()
    expect({ refusals: model.refusals, errors: model.errors }).toEqual({ refusals: [], errors: [] })
  })
  files.write(
    '~/.warrant/config.toml',
    `model = "test-model"\nmodel_provider = "test"\n${config}\n[model_providers.test]\nbase_url = "${model.url}"\n${provider}\n`,
  )
  return { ...model, steps }
}

/** The real engine, driven through the protocol as the window drives it. Every frame and result must fit its schema. */
export async function startApp(files, { host = {}, ...options } = {}) {
  const engine = startEngine(
    new WarrantHome(files.env),
    { environment: files.env, keys: keysInMemory(), desktop: null, attended: true, ...host },
    { backend, ...options },
  )
  const changes = new EventEmitter().setMaxListeners(0)
  const listeners = new Map()
  const client = connectClient(engine, (sent) => {
    const { subscription, seq, event } = Frame.parse(structuredClone(sent))
    listeners.get(subscription)(event)
    changes.emit('change')
    setImmediate(() => void client.call('subscription/ack', { subscription, seq }))
  })
  const close = () => {
    client.close()
    return engine.close()
  }
  onTestFinished(close)

  async function call(method, params = {}) {
    const reply = await client.call(method, params)
    if (!reply.ok) throw new Error(reply.error)
    return methods[method].result.parse(reply.value)
  }

  /** Returns a view whose `state` follows the topic. */
  async function watch(topic, reduce, state?) {
    const subscription = crypto.randomUUID()
    const view = { state }
    listeners.set(subscription, (event) => (view.state = reduce(view.state, event)))
    await call('subscription/open', { subscription, topic })
    return view
  }

  /** Resolves with the first truthy value of `look`, which is tried after each frame. */
  async function until(look) {
    while (!look()) await once(changes, 'change')
    return look()
  }

  const app = await watch({ kind: 'app' }, reduceApp)

  async function watchThread(threadId) {
    // `changesVersion` and `steps` count on from the moment of each snapshot, so two views of one thread would never be equal.
    const view = await watch({ kind: 'thread', threadId }, (state, event) => ({
      ...reduceThread(state, event),
      changesVersion: 0,
      steps: 0,
    }))
    const thread = {
      id: threadId,
      view,
      summary: () => app.state.threads.find(({ id }) => id === threadId),
      items: (type) =>
        view.state.items
          .filter(({ body }) => body.type === type)
          .map(({ body, status, id }) => ({ ...body, status, id })),
      send: (text = 'Do the task.') => call('turn/start', { threadId, text }),
      ended: () => until(() => view.state.turns.at(-1)?.status !== 'running' && view.state.turns.at(-1)),
      question: () => until(() => app.state.approvals.find((approval) => approval.threadId === threadId)),
      /** Waits for the next question and answers it. Returns what was asked. */
      async answer(decision) {
        const { itemId, request } = await thread.question()
        await call('approval/decide', { itemId, decision })
        await until(() => !app.state.approvals.some((approval) => approval.itemId === itemId))
        return request
      },
    }
    return thread
  }

  async function openFolder(folder = files.project, mode = 'auto') {
    const choice = await call('folder/pick', { path: folder, create: false })
    return watchThread((await call('project/open', { choiceId: choice.id, useRepositoryRoot: false, mode })).id)
  }

  const watchTerminal = (terminalId) =>
    watch(
      { kind: 'terminal', terminalId },
      (text, { type, data = '' }) => (type === 'terminal/snapshot' ? data : text + data),
      '',
    )

  return { engine, client, app, call, until, close, watchThread, watchTerminal, openFolder }
}

export const allow = (scope = 'once', rules = []) => ({ verdict: 'allow', scope, rules })
export const deny = (message = '') => ({ verdict: 'deny', message })
export const escalated = { sandbox_permissions: 'require_escalated', justification: 'It is needed.' }

/** A granted project with one thread and a scripted model. `prepare` runs before the engine starts. */
export async function openProject({
  mode = 'auto',
  config = '',
  provider = '',
  prepare = (_files) => {},
  ...options
} = {}) {
  const files = scratch()
  const model = await connectModel(files, config, provider)
  prepare(files)
  const started = await startApp(files, options)
  const thread = await started.openFolder(files.project, mode)

  /** Starts a turn. A step is a command's text or a function; the result holds what the model saw of this turn's calls. */
  async function turn(steps, { on = thread, text = 'Do the task.' } = {}) {
    model.steps.push(
      ...steps.map((step) =>
        typeof step === 'string' ? (reply) => reply.exec(step, { yield_time_ms: 60_000 }) : step,
      ),
    )
    const first = model.requests.length
    await on.send(text)
    const ended = await on.ended()
    const requests = model.requests.slice(first)
    return { ...ended, requests, outputs: requests.at(-1)?.outputs.slice(requests[0].outputs.length) ?? [] }
  }

  const newThread = async () =>
    started.watchThread((await started.call('thread/create', { projectId: thread.summary().projectId })).id)
  return { ...started, files, model, thread, turn, newThread, projectId: thread.summary().projectId }
}
