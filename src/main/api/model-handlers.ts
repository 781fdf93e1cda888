import type { Handlers } from '../../shared/methods.ts'
import type { Engine } from './engine.ts'

/** The part of the table for providers and models. */
export function modelHandlers({ providers, overview, sandbox }: Engine) {
  return {
    'provider/discover': () => providers.discover(),
    'provider/test': ({ draft }) => providers.test(draft),
    'provider/connect': ({ draft, model }) => providers.connect(draft, model).then(() => overview.refresh()),
    'provider/remove': ({ provider }) => providers.remove(provider).then(() => overview.refresh()),
    'model/list': ({ provider }) => providers.list(provider),
    'model/describe': ({ provider, model }) => providers.describe(provider, model),
    'model/setDefault': ({ choice }) => providers.setDefault(choice).then(() => overview.refresh()),
    'setup/refresh': () => sandbox.probeAgain().then(() => overview.refresh()),
  } satisfies Partial<Handlers>
}
