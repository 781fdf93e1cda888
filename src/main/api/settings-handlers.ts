import type { Handlers } from '../../shared/methods.ts'
import type { Engine } from './engine.ts'

/** Providers and models, secret files, and storage. */
export function settingsHandlers({ providers, overview, sandbox, secrets, storage }: Engine) {
  return {
    'provider/discover': providers.discover,
    'provider/test': ({ draft }) => providers.test(draft),
    'provider/testSaved': ({ provider }) => providers.testSaved(provider),
    'provider/connect': ({ draft, model }) => providers.connect(draft, model).then(overview.refresh),
    'provider/remove': ({ provider }) => providers.remove(provider).then(overview.refresh),
    'model/list': ({ provider }) => providers.list(provider),
    'model/describe': ({ provider, model }) => providers.describe(provider, model),
    'model/setDefault': ({ choice }) => providers.setDefault(choice).then(overview.refresh),
    'setup/read': overview.refresh,
    'setup/refresh': () => sandbox.probeAgain().then(overview.refresh),

    'secret/files': ({ projectId }) => secrets.filesOf(projectId),
    'secret/reveal': ({ projectId, file, revealed }) => secrets.reveal(projectId, file, revealed),

    'storage/read': storage.read,
    'storage/preview': ({ action }) => storage.preview(action),
    'storage/setCap': ({ megabytes }) => storage.setCap(megabytes),
    'storage/clear': ({ what }) => storage.clear(what),
  } satisfies Partial<Handlers>
}
