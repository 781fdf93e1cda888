import { stat } from 'node:fs/promises'
import path from 'node:path'
import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import type { Outline } from '../code/outline.ts'
import { counted, Page } from '../code/page.ts'
import { type Ending, type Listing, SEARCH_SECONDS } from '../code/ripgrep.ts'
import { findFiles, findText, type Matches, quoteLines } from '../code/search.ts'
import { asRefusal } from '../system/real-path.ts'
import { defineTool, type ToolContext, gatedPath, completed, seenFrom } from './tool.ts'

const SHOWN_MATCHES = 200
const SHOWN_FILES = 500
const FOOTER_BYTES = 200
/** Sorting a longer list of names would hold up the engine. */
const SORTED_FILES = 20_000

const argument = z
  .string()
  .refine((text) => !text.includes('\0') && text.length <= 10_000, 'must hold at most 10,000 characters, and no NUL')

function report(lines: string[], all: boolean, found: string, ending: Ending): Outline {
  const outcome = `${ending === 'done' ? '' : 'at least '}${found}`
  const remarks = [
    ...(ending === 'late' ? [`The search was stopped after ${SEARCH_SECONDS} s.`] : []),
    ...(all && ending === 'done' ? [] : ['Not all are shown: narrow the pattern, glob or path.']),
    ...(all && lines.length === 0 ? ['Ignored and binary files are not searched.'] : []),
  ]
  return { text: [...lines, `[${[`Found ${outcome}.`, ...remarks].join(' ')}]`].join('\n'), outcome }
}

function showFiles(folder: string, { files, ending }: Listing, { cwd, resultBytes }: ToolContext): Outline {
  const page = new Page(resultBytes - FOOTER_BYTES)
  const first = files.slice(0, SORTED_FILES).sort().slice(0, SHOWN_FILES)
  page.fill(first.map((file) => seenFrom(cwd, path.join(folder, file))))
  return report(page.lines, page.lines.length === files.length, counted(files.length, 'file'), ending)
}

async function showMatches(folder: string, { lines, count, ending }: Matches, context: ToolContext): Promise<Outline> {
  const page = new Page(context.resultBytes - FOOTER_BYTES)
  // One file with many matches does not crowd out the others.
  const perFile = count <= SHOWN_MATCHES ? count : Math.max(5, Math.floor(SHOWN_MATCHES / lines.size))
  const reading = { hide: context.secrets.hide, signal: context.signal }
  let shown = 0
  for (const name of [...lines.keys()].sort()) {
    const file = path.join(folder, name)
    context.gate.checkPath(file, 'read')
    const all = lines.get(name) ?? []
    const numbers = all.slice(0, perFile)
    const heading = seenFrom(context.cwd, file) + (all.length > perFile ? ` (${all.length} matches)` : '')
    if (!page.fill([heading, ...(await quoteLines(folder, name, numbers, reading))])) break
    shown += numbers.length
    if (shown >= SHOWN_MATCHES) break
  }
  const found = `${counted(count, 'match', 'matches')}${count > 0 ? ` in ${counted(lines.size, 'file')}` : ''}`
  return report(page.lines, shown === count, found, ending)
}

export const search = defineTool({
  name: 'search',
  description:
    'Finds lines by a regex (smart case; plain text with literal), or without a pattern lists files. ' +
    'glob, such as *.ts or src/**, is relative to path. Skips ignored files.',
  schema: z.object({
    pattern: argument.optional(),
    glob: argument.optional(),
    path: z.string().optional(),
    literal: z.boolean().optional(),
  }),
  kind: 'looks',
  async run({ pattern, glob, path: named = '.', literal = false }, context) {
    const { cwd, warrantHome, secrets, signal } = context
    const real = await gatedPath(named, context)
    if (real.split(path.sep).includes('.git')) throw new Refusal("git's own files are not searched. Use a git command.")
    const stats = await stat(real).catch((error: unknown) => {
      throw asRefusal(error, `Cannot search ${named}`)
    })
    if (!stats.isDirectory() && !(stats.isFile() && pattern))
      throw new Refusal(stats.isFile() ? `${named} is a file: give a pattern.` : `${named} is not a regular file.`)

    const [folder, file] = stats.isFile() ? [path.dirname(real), path.basename(real)] : [real, undefined]
    const walk = { folder, cwd, warrantHome, signal }
    if (file) await secrets.lookAt(real)
    const sought =
      pattern && secrets.unhide(pattern, (value) => (literal ? value : value.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&')))
    const { text, outcome } = sought
      ? await showMatches(folder, await findText(walk, { pattern: sought, literal, glob, file }), context)
      : showFiles(folder, await findFiles(walk, glob), context)
    const subject = pattern || glob || seenFrom(cwd, real)
    return completed(text, { type: 'exploration', action: 'search', subject, file: null, outcome })
  },
})
