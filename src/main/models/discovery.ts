import { Refusal } from '../../shared/errors.ts'
import type { Result } from '../../shared/methods.ts'
import { keysInMemory } from '../config/keys.ts'
import type { Environment } from '../system/environment.ts'
import { presets } from './catalogue.ts'
import { recognise } from './local-servers.ts'
import { listModels } from './model-list.ts'
import { addressOf, serverFrom } from './providers.ts'

const VARIABLE = 'WARRANT_LOCAL_SERVERS'

function addressesIn({ [VARIABLE]: listed }: Environment): string[] {
  if (listed === undefined) return presets.flatMap(({ local, baseUrl }) => (local && baseUrl) || [])
  const entries = listed.split(',').filter((entry) => entry.trim())
  return entries.map((entry) => `${addressOf(entry, `Each entry of ${VARIABLE}`).replace(/\/v1$/, '')}/v1`)
}

/** The local servers that are running. Whatever listens at these addresses is sent no key. */
export async function discover(environment: Environment): Promise<Result<'provider/discover'>> {
  const found = [...new Set(addressesIn(environment))].map(async (baseUrl) => {
    const server = { ...serverFrom(baseUrl, { base_url: baseUrl }, { environment, keys: keysInMemory() }), key: null }
    try {
      const kind = server.kind ? undefined : await recognise(server, new AbortController().signal)
      return kind ? [{ preset: kind.id, baseUrl, models: await listModels(server) }] : []
    } catch (error) {
      if (error instanceof Refusal) return []
      throw error
    }
  })
  return (await Promise.all(found)).flat()
}
