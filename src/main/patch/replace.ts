import { diffArrays } from 'diff'
import { Refusal } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import { LineSearch, loosest } from './line-search.ts'
import { addEdits, type LineEdit } from './locate.ts'
import { explainMismatch, showTwoPlaces } from './nearest.ts'
import type { TextFile } from './text-file.ts'

export type Replacement = { old: string; text: string; all: boolean }
/** `ending` and `finalNewline` are set where the change decides them. Otherwise they stay as the file has them. */
export type Located = { edits: LineEdit[]; ending?: string; finalNewline?: boolean }

/** Comparing costs the square of this. Past it, all from the first difference to the last counts as changed. */
const MOST_COMPARED_CHANGES = 1000

const withLf = (text: string): string => text.replaceAll('\r\n', '\n')
const linesIn = (text: string): string[] => (text === '' ? [] : text.replace(/\n$/, '').split('\n'))
const linesOf = (file: TextFile): string[] => Array.from({ length: file.lineCount }, (_, index) => file.line(index))
const newlinesIn = (text: string): number => text.split('\n').length - 1

/** Lines that both sides share are left out of the edits, so they keep their bytes. */
function addDifference(edits: LineEdit[], start: number, before: string[], after: string[]): void {
  const shortest = Math.min(before.length, after.length)
  let [head, tail] = [0, 0]
  while (head < shortest && before[head] === after[head]) head++
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++
  const [gone, come] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)]
  const runs = diffArrays(gone, come, { maxEditLength: MOST_COMPARED_CHANGES }) ?? [
    { value: gone, removed: true, added: false },
    { value: come, removed: false, added: true },
  ]
  const lines = runs.flatMap(({ value, added, removed }) =>
    value.map((text) => ({ sign: added ? '+' : removed ? '-' : ' ', text }) as const),
  )
  addEdits(edits, start + head, lines)
}

/** The edits that make a file hold `text`. The model is shown no endings, so only a CRLF that it writes is meant. */
export function locateWhole(file: TextFile, text: string): Located {
  const [added, finalNewline] = [linesIn(withLf(text)), text.endsWith('\n')]
  if (text.includes('\r\n') && file.ending(0) !== '\r\n')
    return { edits: [{ start: 0, end: file.lineCount, added }], ending: '\r\n', finalNewline }
  const edits: LineEdit[] = []
  addDifference(edits, 0, linesOf(file), added)
  return { edits, finalNewline }
}

/** Where `old` starts. A match may hold a whole `word`, but not a part of one. */
function matchesIn(text: string, old: string, word: RegExp | null, step: number): number[] {
  const inside = new Set<number>()
  for (const { index, 0: found } of word ? text.matchAll(word) : [])
    for (let at = 1; at < found.length; at++) inside.add(index + at)
  const starts: number[] = []
  for (let at = text.indexOf(old); at >= 0;) {
    const cuts = inside.has(at) || inside.has(at + old.length)
    if (!cuts) starts.push(at)
    at = text.indexOf(old, at + (cuts ? 1 : step))
  }
  return starts
}

/** Matches that share a line are replaced together. */
function replaceAt(text: string, starts: number[], { old, text: fresh }: Replacement): Located {
  const located: Located = { edits: [] }
  let [line, read, end, from, after] = [0, 0, 0, 0, '']
  for (const [index, start] of starts.entries()) {
    if (start >= end) {
      from = start === 0 ? 0 : text.lastIndexOf('\n', start - 1) + 1
      line += newlinesIn(text.slice(end, from))
      read = from
      after = ''
    }
    after += text.slice(read, start) + fresh
    read = start + old.length
    if (read >= end) end = text.indexOf('\n', read) + 1 || text.length
    if ((starts[index + 1] ?? end) < end) continue
    after += text.slice(read, end)
    const before = linesIn(text.slice(from, end))
    addDifference(located.edits, line, before, linesIn(after))
    line += before.length
    if (after !== '' && !after.endsWith('\n')) located.finalNewline = false
  }
  return located
}

/** Indentation still counts, as the new lines would otherwise arrive with the wrong one. */
const foldEnds = (line: string): string => (line.trim() && line.slice(0, -line.trimStart().length)) + loosest(line)

/** For whole lines that fit one place but for spaces at their ends, or the form of their quotes and dashes. */
function locateLoosely(file: TextFile, { old, text }: Replacement): Located | null {
  const pattern = linesIn(old)
  const search = new LineSearch(file, [pattern], foldEnds)
  const start = old.trim() === '' ? null : search.first(pattern, 0)
  if (start === null || search.last(pattern, file.lineCount) !== start) return null
  if (old.endsWith('\n') && text !== '' && !text.endsWith('\n')) return null
  const edits: LineEdit[] = []
  addDifference(edits, start, pattern, old.endsWith('\n') ? linesIn(text) : text.split('\n'))
  return { edits }
}

function whyNot(file: TextFile, whole: string, { old, text }: Replacement): string {
  const pattern = linesIn(old)
  const fits = (line: string, at: number): boolean => {
    const wanted = pattern[at] ?? ''
    const isOpenEnded = at === pattern.length - 1 && !old.endsWith('\n')
    if (at === 0) return isOpenEnded ? line.includes(wanted) : line.endsWith(wanted)
    return isOpenEnded ? line.startsWith(wanted) : line === wanted
  }
  const there = text.trim().length > 10 && !old.includes(text) ? whole.indexOf(text) : -1
  const made = there < 0 ? '' : `new_string is at line ${newlinesIn(whole.slice(0, there)) + 1} already. `
  const numbered = pattern.every((line) => /^ *\d+\t/.test(line)) ? 'Leave out the line numbers. ' : ''
  return made + numbered + explainMismatch(file, pattern, 0, fits)
}

/** Finds the text to replace, or refuses with what the model needs to correct it. Line endings do not count. */
export function locateText(file: TextFile, given: Replacement, word: RegExp | null, name: string): Located {
  const wanted = { ...given, old: withLf(given.old).replace(/^\ufeff/, ''), text: withLf(given.text) }
  const { old, text, all } = wanted
  if (old === '') throw new Refusal(`old_string is empty, and ${name} is not. Give the text to replace.`)
  if (old === text) throw new Refusal('old_string and new_string are the same, so there is nothing to change.')

  // The model cannot see whether the last line has an ending, so it may expect one.
  const whole = file.lineCount === 0 ? '' : `${linesOf(file).join('\n')}\n`
  const found = matchesIn(whole, old, word, all ? old.length : 1)
  const imagined = file.ending(file.lineCount - 1) === '' && found.length > 1 && whole.endsWith(old)
  const starts = imagined ? found.filter((start) => start + old.length < whole.length) : found
  const [first, second] = starts.slice(0, 2).map((start) => newlinesIn(whole.slice(0, start)))
  if (first === undefined) {
    const located = locateLoosely(file, wanted)
    if (located) return located
    const why = whole.includes(old) ? 'It fits only a part of a placeholder.' : whyNot(file, whole, wanted)
    throw new Refusal(`old_string is not in ${name}. ${why}`)
  }
  if (second !== undefined && !all) {
    throw new Refusal(
      `old_string is in ${name} ${starts.length} times, first at lines ${first + 1} and ${second + 1}. ` +
        `Add the lines around the one you mean, or set replace_all.\n` +
        showTwoPlaces(file, first, second, linesIn(old).length),
    )
  }
  if (starts.length * text.length > limits.patchedFile)
    throw new Refusal(`Cannot update ${name}: it would outgrow the limit of ${formatSize(limits.patchedFile)}.`)
  return replaceAt(whole, starts, wanted)
}
