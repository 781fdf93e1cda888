import { Refusal, UsageError } from '../../shared/errors.ts'
import type { Frame } from '../../shared/events.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { methods, type Method, type Params, type Result } from '../../shared/methods.ts'
import { connectClient } from '../api/client.ts'
import { startEngine, type Engine, type EngineOptions } from '../api/engine.ts'
import { keysInMemory } from '../config/keys.ts'
import type { Layers } from '../config/layers.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { printable } from './text-output.ts'

type Options = EngineOptions & { layers?: Layers }
type Listener = (event: Frame['event']) => void

/** A command's only way into the engine. */
export interface Client {
  /** Throws a refusal, as wrong usage if it is of one value that the user typed. */
  call<Name extends Method>(method: Name, params: Params<Name>): Promise<Result<Name>>
  /** Hears the thread's changes until the engine has closed, which ends the commands that outlive a turn. */
  follow(threadId: ThreadId, listener: Listener): Promise<void>
}

const schemas: { [Name in Method]: { result: { parse(value: unknown): Result<Name> } } } = methods

export function clientOf(engine: Engine): Client {
  const listeners = new Map<string, Listener>()
  const connection = connectClient(engine, ({ subscription, event }) => listeners.get(subscription)?.(event))
  const call: Client['call'] = async (method, params) => {
    const reply = await connection.call(method, params)
    if (reply.ok) return schemas[method].result.parse(reply.value)
    throw reply.field ? new UsageError(reply.error) : new Refusal(reply.error)
  }
  return {
    call,
    follow(threadId, listener) {
      listeners.set(threadId, listener)
      return call('headless/follow', { subscription: threadId, threadId })
    },
  }
}

/** Runs `work` with an engine in this process, and closes it whatever happens. */
export async function withEngine<Value>(
  attended: boolean,
  options: Options,
  work: (engine: Engine) => Promise<Value>,
): Promise<Value> {
  const host = { environment: process.env, keys: keysInMemory(), desktop: null, attended }
  const engine = startEngine(new WarrantHome(process.env, options.layers), host, options)
  try {
    for (const text of await engine.started) console.error(printable(text))
    return await work(engine)
  } finally {
    await engine.close()
  }
}

/** Runs a command against an engine that nobody attends. */
export function withClient<Value>(options: Options, work: (client: Client) => Promise<Value>): Promise<Value> {
  return withEngine(false, options, (engine) => work(clientOf(engine)))
}
