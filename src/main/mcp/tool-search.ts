import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import { attempt } from '../system/attempt.ts'
import { defineTool, type Tool } from '../tools/tool.ts'

const HITS = 8
/** OpenAI takes 128 tools in a request. */
const MOST_FOUND = 96

/** The names of the tools that a thread has found. They are kept with its files, so they outlast a restart. */
export function foundTools(file: string): string[] {
  return attempt(() => z.array(z.string()).parse(JSON.parse(readFileSync(file, 'utf8')))) ?? []
}

function addFound(file: string, names: string[]): void {
  const all = [...foundTools(file).filter((name) => !names.includes(name)), ...names]
  mkdirSync(path.dirname(file), { recursive: true })
  writeFileSync(file, JSON.stringify(all.slice(-MOST_FOUND)))
}

const wordsOf = (text: string): string[] =>
  text
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.map((word) => word.replace(/(?<=.{3})s$/, '')) ?? []

/** A word counts for more the fewer tools have it, and for more in a name than in a description. */
function rank(tools: Tool[], query: string): Tool[] {
  const scored = tools.map((tool) => ({
    tool,
    name: new Set(wordsOf(tool.spec.name)),
    text: new Set(wordsOf(tool.spec.description)),
    score: query.split(/[\s,]+/).includes(tool.spec.name) ? 1000 : 0,
  }))
  for (const word of new Set(wordsOf(query))) {
    const having = scored.filter(({ name, text }) => name.has(word) || text.has(word))
    for (const entry of having)
      entry.score += Math.log(1 + tools.length / having.length) * (entry.name.has(word) ? 3 : 1)
  }
  const ranked = scored.toSorted((a, b) => b.score - a.score)
  const best = ranked[0]?.score ?? 0
  return ranked.filter(({ score }) => score > best / 4).map(({ tool }) => tool)
}

export function searchTool(servers: string[], tools: Tool[], foundFile: string): Tool {
  return defineTool({
    name: 'search_mcp_tools',
    description: `Finds tools of the MCP servers (${servers.join(', ')}) by keywords. You can then call the tools that it finds.`,
    schema: z.object({ query: z.string().min(1).max(1000) }),
    async run({ query }) {
      const ranked = rank(tools, query)
      const hits = ranked.slice(0, HITS).map(({ spec }) => spec)
      const names = hits.map(({ name }) => name)
      addFound(foundFile, names)
      const lines = hits.map(({ name, description }) => `${name}: ${description.split('\n', 1)[0]?.slice(0, 200)}`)
      if (ranked.length > HITS) lines.push(`${ranked.length - HITS} more match. Use other words to find them.`)
      const outcome = `${hits.length} of ${tools.length} tools`
      const everyName = tools.map(({ spec }) => spec.name).join(' ')
      const noHit = `No tool matches. Search by other words, or by one of these names: ${everyName.slice(0, 8000)}`
      return {
        text: hits.length > 0 ? `You can now call:\n${lines.join('\n')}` : noHit,
        shown: {
          body: { type: 'exploration', action: 'tools', subject: query, file: null, outcome },
          status: 'completed',
        },
      }
    },
  })
}
