import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { type Scan, scanLines } from './lines.ts'
import { type Ending, type Listing, listFiles, plainName, ripgrep, type Walk, walkFiles } from './ripgrep.ts'

const MOST_FILES = 1_000_000
const MOST_MATCHES = 5000
const SHOWN_WIDTH = 300
/** Between the matches ripgrep may remark that a file turned out to be binary. */
const MATCH = /[^\0\n]*: (?:WARNING|binary)[^\0\n]*\n|([^\0]*)\0(\d+):[^\n]*\n/gy

/** Ripgrep lets a glob override the ignore files, so what a glob finds is checked against a walk without it. */
async function unignored(walk: Walk): Promise<{ files: Set<string>; ending: Ending }> {
  const files = new Set<string>()
  return { files, ending: await walkFiles(walk, (file) => files.add(file).size < MOST_FILES) }
}

const globFlag = (glob: string): string => `--glob=${glob.replace(/^(!?)\.\//, '$1/')}`

export async function findFiles(walk: Walk, glob: string | undefined): Promise<Listing> {
  if (!glob) return listFiles(walk, MOST_FILES)
  const [kept, { files, ending }] = await Promise.all([unignored(walk), listFiles(walk, MOST_FILES, [globFlag(glob)])])
  return { files: files.filter((file) => kept.files.has(file)), ending: ending === 'done' ? kept.ending : ending }
}

interface Query {
  pattern: string
  literal: boolean
  glob: string | undefined
  /** A single file of the walk's folder, which is searched even if it is ignored. */
  file: string | undefined
}

export interface Matches {
  /** Line numbers by file. */
  lines: Map<string, number[]>
  count: number
  ending: Ending
}

export async function findText(walk: Walk, { pattern, literal, glob, file }: Query): Promise<Matches> {
  const kept = glob && !file ? await unignored(walk) : null
  const flags = [
    ...['--line-number', '--with-filename', '--no-heading', '--max-columns=1', '--smart-case', '--crlf'],
    ...(literal ? ['--fixed-strings'] : []),
    ...(glob ? [globFlag(glob)] : []),
    `--regexp=${pattern}`,
  ]
  const lines = new Map<string, number[]>()
  let count = 0
  const ending = await ripgrep(walk, { flags, target: `./${file ?? ''}`, record: MATCH }, ([, printed, line]) => {
    const name = printed && plainName(printed)
    if (!name || kept?.files.has(name) === false) return true
    const numbers = lines.get(name) ?? []
    lines.set(name, numbers)
    numbers.push(Number(line))
    return ++count < MOST_MATCHES
  })
  return { lines, count, ending: ending === 'done' ? (kept?.ending ?? ending) : ending }
}

/**
 * The text of matching lines. Ripgrep only says where they are: a running command could swap a folder for a link
 * under it, which this way of reading does not follow.
 */
export async function quoteLines(folder: string, name: string, numbers: number[], how: Pick<Scan, 'hide' | 'signal'>) {
  const quoted: string[] = []
  const take = (line: string, number: number): boolean => {
    if (number === numbers[quoted.length]) quoted.push(`${number}\t${line}`)
    return quoted.length < numbers.length
  }
  try {
    await scanLines(path.join(folder, name), { from: numbers[0] ?? 1, width: SHOWN_WIDTH, ...how, take })
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
  }
  return numbers.map((number, index) => quoted[index] ?? `${number}\t[cannot be shown]`)
}
