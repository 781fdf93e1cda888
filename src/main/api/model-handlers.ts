import type { Handlers } from '../../shared/methods.ts'
import type { Engine } from './engine.ts'

/** The part of the table for providers and models. */
export function modelHandlers({ connections, overview, sandbox }: Engine) {
  return {
    'provider/discover': () => connections.discover(),
    'provider/test': ({ draft }) => connections.test(draft),
    'provider/connect': ({ draft, model }) => connections.connect(draft, model).then(() => overview.refresh()),
    'provider/remove': ({ provider }) => connections.remove(provider).then(() => overview.refresh()),
    'model/list': ({ provider }) => connections.list(provider),
    'model/describe': ({ provider, model }) => connections.describe(provider, model),
    'model/setDefault': ({ choice }) => connections.setDefault(choice).then(() => overview.refresh()),
    'setup/refresh': () => sandbox.probeAgain().then(() => overview.refresh()),
  } satisfies Partial<Handlers>
}
