import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { readRealFile } from '../system/real-path.ts'
import { textOf } from '../system/text.ts'
import { languageOf } from './languages.ts'
import { counted, Page } from './page.ts'
import { listFiles, type Walk } from './ripgrep.ts'
import { type CodeSymbol, MOST_SYMBOLS } from './symbols.ts'
import { examine, PARSED_FILE_BYTES } from './syntax.ts'

const MAP_MS = 10_000
/** On one line of a map. */
const MOST_NAMES = 200
/** For the last line, which says what was left out. */
const FOOTER_BYTES = 120

export interface Outline {
  text: string
  outcome: string
}

async function symbolsOf(real: string, signal: AbortSignal): Promise<CodeSymbol[]> {
  const bytes = await readRealFile(real, PARSED_FILE_BYTES)
  const language = languageOf(real)
  if (!language) throw new Refusal(`outline does not know the language of ${real}. Use read_file or search.`)
  return (await examine({ language, source: textOf(bytes), want: 'symbols' }, signal)).symbols
}

/** Where not all fit, the innermost symbols are left out first. */
export async function outlineFile(real: string, bytes: number, signal: AbortSignal): Promise<Outline> {
  const symbols = await symbolsOf(real, signal)
  const atLeast = symbols.length === MOST_SYMBOLS ? 'at least ' : ''
  const outcome = atLeast + counted(symbols.length, 'symbol')
  if (symbols.length === 0) return { text: 'The file defines no symbols.', outcome }
  for (let deepest = 4; ; deepest--) {
    const page = new Page(bytes - FOOTER_BYTES)
    const lines = symbols
      .filter(({ depth }) => depth <= deepest)
      .map(({ first, last, depth, signature }) => `${'  '.repeat(depth)}${first}-${last} ${signature}`)
    if (!page.fill(lines) && deepest > 0) continue
    const left = symbols.length - page.lines.length
    const footer = left > 0 ? [`[Left out: ${atLeast}${counted(left, 'symbol')}. Raise tokens, or use search.]`] : []
    return { text: [...page.lines, ...footer].join('\n'), outcome }
  }
}

const folderOf = (file: string): string => file.slice(0, file.lastIndexOf('/') + 1)
const labelled = (label: string, names: string[] | undefined): string =>
  names ? `${label}: ${names.join(', ')}` : label

function fileLines(files: string[], names = new Map<string, string[]>()): string[] {
  return [...Map.groupBy(files, folderOf)].flatMap(([folder, inside]) => [
    folder || './',
    ...inside.map((file) => labelled(` ${file.slice(folder.length)}`, names.get(file))),
  ])
}

/** Folders with the number of their files, as deep as fits, and in the room that is left some files' names. */
function folderLines(files: string[], bytes: number): string[] {
  const direct = Map.groupBy(files, folderOf)
  let counts = new Map<string, number>()
  const lines = (totals: Map<string, number>, names?: Map<string, string[]>) =>
    [...totals].map(([folder, count]) => labelled(`${folder || './'} (${count})`, names?.get(folder))).sort()
  for (let depth = 1; counts.size < direct.size; depth++) {
    const deeper = new Map<string, number>()
    for (const [folder, inside] of direct) {
      const top = folder.split(/(?<=\/)/, depth).join('')
      deeper.set(top, (deeper.get(top) ?? 0) + inside.length)
    }
    if (depth > 1 && !new Page(bytes).fill(lines(deeper))) break
    counts = deeper
  }
  const page = new Page(bytes)
  if (!page.fill(lines(counts))) return page.lines
  const namesOf = (folder: string) =>
    (direct.get(folder) ?? []).slice(0, MOST_NAMES).map((file) => file.slice(folder.length))
  const names = new Map([...counts.keys()].map((folder) => [folder, namesOf(folder).sort()]))
  return lines(counts, share(names, page.room).shown)
}

/** Each file's names, the longest definitions first. `complete` is false when the time ran out or a file could not be parsed. */
async function namesIn(folder: string, files: string[], signal: AbortSignal) {
  const names = new Map<string, string[]>()
  let complete = true
  const deadline = performance.now() + MAP_MS
  for (const file of files.filter(languageOf)) {
    if (performance.now() > deadline) return { names, complete: false }
    const symbols = await symbolsOf(path.join(folder, file), signal).catch(() => null)
    signal.throwIfAborted()
    complete &&= symbols !== null
    if (!symbols) continue
    const ranked = symbols.toSorted((a, b) => a.depth - b.depth || b.last - b.first - (a.last - a.first))
    names.set(file, [...new Set(ranked.filter(({ depth }) => depth <= 1).map(({ name }) => name))])
  }
  return { names, complete }
}

/** Every line gets its first name before any gets its second. */
function share(names: Map<string, string[]>, bytes: number) {
  const shown = new Map<string, string[]>()
  let room = bytes
  const queue = [...names].flatMap(([file, all]) =>
    all.slice(0, MOST_NAMES).map((name, rank) => ({ file, name, rank })),
  )
  for (const { file, name } of queue.sort((a, b) => a.rank - b.rank)) {
    room -= Buffer.byteLength(name) + 2
    if (room < 0) break
    shown.set(file, [...(shown.get(file) ?? []), name])
  }
  return { shown, complete: room >= 0 && [...names.values()].every((all) => all.length <= MOST_NAMES) }
}

/** Files with their symbols' names or, where even the files do not fit, folders. */
export async function mapFolder(walk: Walk, bytes: number, signal: AbortSignal): Promise<Outline> {
  const { files, ending } = await listFiles(walk, limits.snapshotFiles)
  const outcome = `${ending === 'done' ? '' : 'at least '}${counted(files.length, 'file')}`
  if (files.length === 0) return { text: 'The folder has no files that are not ignored.', outcome }
  const page = new Page(bytes - FOOTER_BYTES)
  // No file's line is shorter than three bytes, so a long list need not be sorted to see that it will not fit.
  if (files.length * 3 > page.room || !page.fill(fileLines(files.sort()))) {
    const footer = `[${outcome}, counted by folder. Outline a subfolder to see all its files and symbols.]`
    return { text: [...folderLines(files, bytes - FOOTER_BYTES), footer].join('\n'), outcome }
  }
  const found = await namesIn(walk.folder, files, signal)
  const { shown, complete } = share(found.names, page.room)
  const whole = ending === 'done' && found.complete && complete
  const footer = whole ? [] : ['[Not all is shown. Outline a subfolder or a file, or raise tokens.]']
  return { text: [...fileLines(files, shown), ...footer].join('\n'), outcome }
}
