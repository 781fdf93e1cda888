import { headOf } from '../../shared/text.ts'
import type { Step } from '../patch/draft.ts'
import { textOf } from '../system/text.ts'
import { languageOf } from './languages.ts'
import type { Fault } from './syntax-worker.ts'
import { examine, PARSED_FILE_BYTES } from './syntax.ts'

const CHECK_MS = 5000
const MOST_PER_FILE = 3
const QUOTED_CHARS = 120

type Versions = { before: Buffer | undefined; after: Buffer | undefined }
type Parsed = { lines: string[]; faults: Fault[] }

/** What each file held before the patch and holds after it, by the path where it ends up. */
function versionsIn(steps: Step[]): Map<string, Versions> {
  const files = new Map<string, Versions>()
  const change = (path: string, before: Buffer | undefined, after: Buffer | undefined) =>
    files.set(path, { before: (files.get(path) ?? { before }).before, after })
  for (const step of steps) {
    if (step.kind === 'create') change(step.path, undefined, step.entry.bytes)
    if (step.kind === 'rewrite') change(step.path, step.before, step.after)
    if (step.kind === 'remove' && step.entry.kind === 'file') change(step.path, step.entry.bytes, undefined)
    if (step.kind === 'move' && step.entry.kind === 'file') {
      files.set(step.to, files.get(step.path) ?? { before: step.entry.bytes, after: step.entry.bytes })
      files.delete(step.path)
    }
  }
  return files
}

/** An old fault is known by its line, or by its own text where that line was edited. */
const LIKENESSES: ((fault: Fault, lines: string[]) => string)[] = [
  ({ first }, lines) => lines[first - 1]?.trim() ?? '',
  ({ missing, skipped }) => missing ?? skipped,
]

function newIn(after: Parsed, before: Parsed): Fault[] {
  let fresh = after.faults
  let old = before.faults
  for (const likeness of LIKENESSES) {
    const unclaimed = Map.groupBy(old, (fault) => likeness(fault, before.lines))
    fresh = fresh.filter((fault) => !unclaimed.get(likeness(fault, after.lines))?.pop())
    old = [...unclaimed.values()].flat()
  }
  return fresh
}

function describe({ first, last, missing }: Fault, lines: string[], firstChanged: number): string {
  // An unclosed bracket makes one fault of many lines. The first that the patch changed is the best lead.
  const line = Math.min(first <= firstChanged && firstChanged <= last ? firstChanged : first, lines.length)
  const quoted = headOf((lines[line - 1] ?? '').trim(), QUOTED_CHARS)
  const range = first === last ? '' : `lines ${first}-${last} `
  const what = missing ? `missing ${missing}` : `${range}cannot be parsed`
  // A missing brace is noticed only where the braces run out.
  const lead =
    missing === '}' && firstChanged > 1 && firstChanged < line ? ` (the changes start at line ${firstChanged})` : ''
  return `${line}: ${what}${lead}: ${quoted}`
}

async function check(file: string, { before, after }: Versions, signal: AbortSignal): Promise<string[]> {
  const language = languageOf(file)
  if (!language || !after || Math.max(after.length, before?.length ?? 0) > PARSED_FILE_BYTES) return []
  const parse = async (bytes: Buffer): Promise<Parsed> => {
    const source = textOf(bytes)
    return { lines: source.split('\n'), faults: (await examine({ language, source, want: 'faults' }, signal)).faults }
  }
  const now = await parse(after)
  if (now.faults.length === 0) return []
  const then = before ? await parse(before) : { lines: [], faults: [] }
  const firstChanged = now.lines.findIndex((line, index) => line !== then.lines[index]) + 1
  const described = newIn(now, then).map((fault) => describe(fault, now.lines, firstChanged))
  return [...new Set(described)].slice(0, MOST_PER_FILE)
}

/** The syntax errors that a patch adds, each as "line: what". A file that cannot be parsed in time has none. */
export async function newFaults(steps: Step[], turn: AbortSignal): Promise<{ file: string; fault: string }[]> {
  const signal = AbortSignal.any([turn, AbortSignal.timeout(CHECK_MS)])
  const found = []
  for (const [file, versions] of versionsIn(steps)) {
    if (signal.aborted) break
    for (const fault of await check(file, versions, signal).catch(() => [])) found.push({ file, fault })
  }
  return found
}
