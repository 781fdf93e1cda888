import * as z from 'zod'
import { jsonObjectIn } from '../../shared/json.ts'

/** How the families of models begin a call, in the text that their server should have parsed. */
const MARKERS = [
  /<([\w-]+:)?(tool_call|function_call|tool_use)s?>/,
  /<function[= ]/,
  /<([\w-]+:)?invoke name=/,
  /<[|｜]+(DSML|tool[_▁]call|python_tag|open\|>tool)/,
  /\[TOOL_(CALLS|REQUEST)\]/,
  /\bto=functions\./,
]
const MARKER = new RegExp(MARKERS.map(({ source }) => source).join('|'), 'g')
const NAME_WITHIN = 200

const CODE = /^ *(```|~~~)[^]*?^ *\1|`[^`\n]+`/gm
const FENCED = /^```\w*\n([^]*)\n```$/
const AsJson = z.union([
  z.object({ name: z.string(), arguments: z.union([z.string(), z.looseObject({})]) }),
  z.object({ name: z.string(), parameters: z.looseObject({}) }),
])

/**
 * Whether the model wrote a call into its text. Such a call is never run, since the text may only quote a file or a
 * page. `surely` asks that it names one of the tools.
 */
export function writesCall(text: string, tools: readonly string[], surely: boolean): boolean {
  const json = jsonObjectIn(text.trim().replace(FENCED, '$1'))
  if (json) return tools.includes(AsJson.safeParse(json).data?.name ?? '')
  const prose = text.replace(CODE, '')
  if (tools.some((name) => name.includes('_') && prose.includes(`<${name}>`) && prose.includes(`</${name}>`)))
    return true
  return [...prose.matchAll(MARKER)].some(({ index }) => {
    const opensLine = /(^|\n) *$/.test(prose.slice(Math.max(0, index - NAME_WITHIN), index))
    const following = prose.slice(index, index + NAME_WITHIN)
    return (opensLine && !surely) || tools.some((name) => following.includes(name))
  })
}
