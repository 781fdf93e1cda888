import type * as z from 'zod'
import { FieldRefusal, messageOf, Refusal } from '../../shared/errors.ts'
import type { Frame } from '../../shared/events.ts'
import { headlessMethods } from '../../shared/headless-methods.ts'
import { isMethod, methods, type Handlers, type Method, type Params } from '../../shared/methods.ts'
import type { Reply } from '../../shared/transport.ts'
import { describeIssues } from '../system/text.ts'
import type { Engine } from './engine.ts'
import { handlersFor } from './handlers.ts'
import { createSubscriptions } from './subscriptions.ts'

/** One window's or socket's way into the engine. Nothing that it sends is trusted. */
export interface Client {
  call(method: unknown, params: unknown): Promise<Reply>
  close(): void
}

const schemas: { [Name in Method]: { params: z.ZodType<Params<Name>> } } = methods

function dispatch<Name extends Method>(handlers: Handlers, method: Name, params: unknown): unknown {
  const parsed = schemas[method].params.safeParse(params)
  if (!parsed.success) throw new Refusal(`Bad parameters for ${method}: ${describeIssues(parsed.error)}`)
  return handlers[method](parsed.data)
}

export function connectClient(engine: Engine, deliver: (frame: Frame) => void): Client {
  const subscriptions = createSubscriptions(deliver)
  const handlers = handlersFor(engine, subscriptions)
  return {
    async call(method, params) {
      try {
        if (!isMethod(method))
          throw new Refusal(`Unknown method: ${typeof method === 'string' ? method.slice(0, 100) : 'not a name'}`)
        if (engine.host.attended && method in headlessMethods) throw new Refusal('Only the command line can do that.')
        await engine.started
        return { ok: true, value: await dispatch(handlers, method, params) }
      } catch (error) {
        if (!(error instanceof Refusal)) console.error(error)
        return { ok: false, error: messageOf(error), ...(error instanceof FieldRefusal && { field: error.field }) }
      }
    },
    close() {
      subscriptions.closeAll()
      // And those that are still waiting for the start.
      void engine.started.then(() => subscriptions.closeAll())
    },
  }
}
