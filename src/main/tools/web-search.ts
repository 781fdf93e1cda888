import * as z from 'zod'
import type { Keys } from '../config/keys.ts'
import type { Environment } from '../system/environment.ts'
import type { ServiceTable } from '../web/search-service.ts'
import { defineTool, type Tool, completed } from './tool.ts'
import { visiting, asData } from './web-fetch.ts'

export function webSearch(table: ServiceTable, credentials: { environment: Environment; keys: Keys }): Tool {
  return defineTool({
    name: 'web_search',
    description: 'Searches the web. Returns titles, addresses and excerpts.',
    schema: z.object({ query: z.string().trim().min(1).max(400) }),
    kind: 'looks',
    async run({ query }, context) {
      const { search, serviceFrom } = await import('../web/search-service.ts')
      const hits = await search(serviceFrom(table, credentials), query, visiting(context, credentials.environment))
      const list = hits.map(({ title, url, excerpt }, n) => `${n + 1}. ${title}\n${url}\n${excerpt}`.trim())
      const text = hits.length > 0 ? asData(list.join('\n\n')) : 'Nothing was found.'
      return completed(text, { type: 'web_search', query, sources: hits.map(({ url, title }) => ({ url, title })) })
    },
  })
}
