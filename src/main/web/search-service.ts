import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import type { Source } from '../../shared/items.ts'
import { jsonObjectIn } from '../../shared/json.ts'
import type { SearchKind } from '../../shared/web.ts'
import type { Config } from '../config/config-file.ts'
import { isKey, keyFor, type Credentials, type FoundKey } from '../config/keys.ts'
import { textOf } from '../system/text.ts'
import type { VisitOptions } from './request.ts'
import { oneLine, sourcesOf } from './sources.ts'

const MOST_HITS = 10
const MOST_EXCERPT_CHARS = 500

const text = z.string().nullish()
const Found = z.object({ url: text, title: text, content: text, description: text })

interface Dialect {
  name: string
  /** Its maker's own address, and the variable that usually holds the key for it. */
  usual?: { baseUrl: string; envKey: string }
  path: string
  parameters: Record<string, string>
  keyHeader: (key: string) => Record<string, string>
  answer: z.ZodType<z.infer<typeof Found>[]>
  advice: Record<number, string>
}

const CHECK_KEY = 'Check the key.'

const DIALECTS: Record<SearchKind, Dialect> = {
  searxng: {
    name: 'SearXNG',
    path: '/search',
    parameters: { format: 'json' },
    keyHeader: (key) => ({ authorization: `Bearer ${key}` }),
    answer: z.object({ results: z.array(Found) }).transform(({ results }) => results),
    advice: { 401: CHECK_KEY, 403: 'Add json to search.formats in its settings.yml.' },
  },
  brave: {
    name: 'Brave Search',
    usual: { baseUrl: 'https://api.search.brave.com/res/v1', envKey: 'BRAVE_API_KEY' },
    path: '/web/search',
    parameters: { count: String(MOST_HITS), text_decorations: 'false' },
    keyHeader: (key) => ({ 'x-subscription-token': key }),
    // It leaves `web` out when it finds nothing.
    answer: z
      .object({ type: z.literal('search'), web: z.object({ results: z.array(Found) }).optional() })
      .transform(({ web }) => web?.results ?? []),
    advice: { 401: CHECK_KEY, 403: CHECK_KEY, 422: CHECK_KEY },
  },
}

export type ServiceTable = NonNullable<Config['search_service']>

export interface SearchService extends FoundKey {
  kind: SearchKind
  baseUrl: string
}

export type Hit = Source & { excerpt: string }

export function serviceFrom(
  { kind, base_url: given, env_key: variable }: ServiceTable,
  credentials: Credentials,
): SearchService {
  const { name, usual, path } = DIALECTS[kind]
  // People paste the address of the search itself.
  const baseUrl = given?.replace(new RegExp(`(${path})?/*([?#].*)?$`), '') ?? usual?.baseUrl
  if (!baseUrl) throw new Refusal(`${name} needs its address: base_url under [search_service] in config.toml.`)
  // The usual key goes to another address only where config.toml says so.
  const envKey = variable ?? (baseUrl === usual?.baseUrl ? usual.envKey : null)
  return { kind, baseUrl, ...keyFor(baseUrl, envKey, credentials) }
}

export function checkKey({ kind, key, keySource, envKey }: SearchService): void {
  const { name } = DIALECTS[kind]
  if (key && !isKey(key))
    throw new Refusal(`The key for ${name} holds a space or a character that no key has. Copy it again.`)
  if (!key && keySource === 'missing')
    throw new Refusal(`${name} needs a key. Set ${envKey} in the environment, or type one in the window's settings.`)
}

/** The user chose this service, so its host needs no approval. No redirect is followed, lest the key go along. */
export async function search(
  service: SearchService,
  query: string,
  options: Omit<VisitOptions, 'authorize'>,
): Promise<Hit[]> {
  checkKey(service)
  const { baseUrl, key } = service
  const { name, path, parameters, keyHeader, answer, advice } = DIALECTS[service.kind]
  const url = new URL(`${baseUrl}${path}?${new URLSearchParams({ q: query, ...parameters }).toString()}`)
  // Loaded late, since its HTTP client would slow down every start.
  const { bodyOf, Visit } = await import('./request.ts')
  const { status, body } = await new Visit({ ...options, authorize: async () => {} }).get(
    url,
    { accept: 'application/json', ...(key && keyHeader(key)) },
    async (response) => ({ status: response.statusCode ?? 0, body: await bodyOf(response) }),
  )
  if (status !== 200) {
    // What it said is not passed on, since it may quote the key.
    const otherwise = status === 429 || status >= 500 ? 'Try again later.' : 'Check the address.'
    throw new Refusal(`${name} at ${baseUrl} answered ${status}. ${advice[status] ?? otherwise}`)
  }
  const found = answer.safeParse(jsonObjectIn(textOf(body))).data
  if (!found) throw new Refusal(`${baseUrl} did not answer as ${name} does. Check the address.`)
  return found
    .flatMap((each) => {
      const excerpt = oneLine(each.content ?? each.description ?? '', MOST_EXCERPT_CHARS)
      return sourcesOf([each]).map((source) => ({ ...source, excerpt }))
    })
    .slice(0, MOST_HITS)
}
