import * as z from 'zod'
import { parseJson } from './report-files.ts'
import { cutOff, garbled, suiteFailure, type Findings, type Reader } from './runner.ts'

/** A journal is what an injected reporter writes: one of these on each line. */
const entry = z.union([
  z.object({
    name: z.string(),
    file: z.string().nullable(),
    status: z.enum(['passed', 'failed', 'skipped']),
    message: z.string(),
  }),
  z.object({ broken: z.string().nullable(), message: z.string() }),
  z.object({ end: z.boolean() }),
])

function readJournal(runner: string, text: string): Findings {
  const found: Findings = { runner, tests: [], problem: null }
  const lines = text.split('\n')
  let ended = false
  for (const line of lines.slice(0, -1)) {
    const { data } = entry.safeParse(parseJson(line))
    if (!data) return { ...found, problem: garbled(runner) }
    if ('name' in data) found.tests.push(data)
    else if ('broken' in data) found.tests.push(suiteFailure(data.broken, data.message))
    else if (data.end) ended = true
    else found.problem = cutOff(runner)
  }
  return ended && lines.at(-1) === '' ? found : { ...found, problem: cutOff(runner) }
}

/** Each start of the runner has a journal of its own, so several can run at once. */
export function journalReader(runner: string, kind: string): Reader {
  return {
    async read({ files }) {
      const found: Findings[] = []
      for await (const text of files.of(kind)) found.push(readJournal(runner, text))
      return found
    },
  }
}
