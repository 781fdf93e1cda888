import { messageOf, Refusal } from '../../shared/errors.ts'
import type { Handlers } from '../../shared/methods.ts'
import type { SearchDraft, WebSettings } from '../../shared/web.ts'
import { editConfig, readConfig, type Config } from '../config/config-file.ts'
import { endpointFor } from '../models/endpoint.ts'
import { searchesItself } from '../models/profile.ts'
import { addressOf } from '../models/providers.ts'
import { checkKey, search, serviceFrom, type SearchService, type ServiceTable } from '../web/search-service.ts'
import type { Engine } from './engine.ts'

const TEST_QUERY = 'wikipedia'

/** What `attempt` returns, or else why it refused. */
function tried<Value>(attempt: () => Value): { value: Value | null; problem: string | null } {
  try {
    return { value: attempt(), problem: null }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    return { value: null, problem: messageOf(error) }
  }
}

export function webHandlers({ warrantHome, host }: Engine) {
  const saved = ({ search_service: table }: Config) => tried(() => (table ? serviceFrom(table, host) : null))

  function read(): WebSettings {
    const config = readConfig(warrantHome)
    const { value: service, problem } = saved(config)
    return {
      enabled: config.web_search !== 'disabled',
      hosted: tried(() => searchesItself(endpointFor(config, host, null, {}))).value ?? false,
      service: service && {
        kind: service.kind,
        baseUrl: service.baseUrl,
        key: service.keySource,
        envKey: service.envKey,
      },
      problem: service ? tried(() => checkKey(service)).problem : problem,
    }
  }

  /** The rest of the saved table, such as its `env_key`, stays only with its own address. */
  function tableFor({ kind, baseUrl }: SearchDraft): ServiceTable {
    const typed = baseUrl?.trim()
    if (!typed && kind === 'searxng') throw new Refusal('Type the address of your SearXNG.')
    const table = { kind, ...(typed && { base_url: addressOf(typed, 'The address') }) }
    const config = readConfig(warrantHome)
    const same = saved(config).value?.baseUrl === serviceFrom(table, host).baseUrl
    return { ...(same && config.search_service), ...table }
  }

  async function test(draft: SearchDraft) {
    const table = tableFor(draft)
    const known = serviceFrom(table, host)
    const service: SearchService = { ...known, key: draft.key?.trim() || known.key }
    const options = { environment: host.environment, signal: new AbortController().signal, onReached() {} }
    return { table, service, hits: await search(service, TEST_QUERY, options) }
  }

  async function replace(table: ServiceTable | null): Promise<void> {
    const before = saved(readConfig(warrantHome)).value
    await editConfig(warrantHome, (config) => {
      const { search_service: _replaced, ...rest } = config
      return table ? { ...config, search_service: table } : rest
    })
    if (before && before.baseUrl !== saved(readConfig(warrantHome)).value?.baseUrl) host.keys.delete(before.baseUrl)
  }

  return {
    'web/read': read,
    async 'web/setEnabled'({ enabled }) {
      await editConfig(warrantHome, (config) =>
        enabled === (config.web_search !== 'disabled')
          ? config
          : { ...config, web_search: enabled ? 'cached' : 'disabled' },
      )
      return read()
    },
    'web/test': async ({ draft }) => (await test(draft)).hits.map(({ url, title }) => ({ url, title })),
    async 'web/connect'({ draft }) {
      const { table, service } = await test(draft)
      await replace(table)
      const typed = draft.key?.trim()
      if (typed) host.keys.set(service.baseUrl, typed)
      return read()
    },
    async 'web/remove'() {
      await replace(null)
      return read()
    },
  } satisfies Partial<Handlers>
}
