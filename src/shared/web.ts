import * as z from 'zod'
import { Source } from './items.ts'
import { method } from './method.ts'
import { Provider } from './models.ts'

export const SearchKind = z.enum(['searxng', 'brave'])
export type SearchKind = z.infer<typeof SearchKind>

/** A search service as typed into the form. Brave needs no address, and a null key is the one Warrant already has. */
export const SearchDraft = z.object({
  kind: SearchKind,
  baseUrl: z.string().max(2048).nullable(),
  key: z.string().max(4096).nullable(),
})
export type SearchDraft = z.infer<typeof SearchDraft>

export const WebSettings = z.object({
  /** Off, no model is offered any search. Fetching a page stays, since it asks for each host. */
  enabled: z.boolean(),
  /** The default model has its provider's own search, and so does not use the service. */
  hosted: z.boolean(),
  /** For models without a search of their own. `envKey` is the variable that is read for its key. */
  service: z
    .object({ kind: SearchKind, baseUrl: z.string(), key: Provider.shape.key, envKey: z.string().nullable() })
    .nullable(),
  /** Why the service in config.toml cannot be used, if it cannot. */
  problem: z.string().nullable(),
})
export type WebSettings = z.infer<typeof WebSettings>

/** Changes hold from the next turn. */
export const webMethods = {
  'web/read': method({}, WebSettings),
  'web/setEnabled': method({ enabled: z.boolean() }, WebSettings),
  /** Runs one search, and saves nothing. Returns what it found. */
  'web/test': method({ draft: SearchDraft }, z.array(Source)),
  /** Tests first, and then replaces the service. */
  'web/connect': method({ draft: SearchDraft }, WebSettings),
  /** Forgets the service and its typed key. */
  'web/remove': method({}, WebSettings),
}
