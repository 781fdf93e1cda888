import { join, sep } from 'node:path'
import { isInsideAsWritten } from '../system/paths.ts'
import { followFolders, pathOf, type Folder, type Where } from './folders.ts'
import { readGit } from './git.ts'
import { matchesName } from './glob.ts'
import { hasOption, readOptions, valuesOf } from './options.ts'
import type { ReadCommand } from './read.ts'
import { programName, textsOf, wordSet, type Word } from './words.ts'
import { findActions } from './wrappers.ts'

type Loss = { kind: 'folder' | 'contents' | 'history'; description: string }

export interface Destruction {
  /** The end of a sentence, such as "deletes /app and everything in it". */
  action: string
  deletesRepository: boolean
  /** It does harm only if a `cd` before it fails. */
  ifCdFails: boolean
}

/** Tests after which `find` picks some files and not all. */
const narrowing = wordSet(`
  -amin -atime -cmin -ctime -empty -group -iname -inum -ipath -iregex -lname -mmin -mtime -name -newer -newermt -path
  -perm -regex -samefile -size -user -wholename -xtype`)
const historyStores = ['objects', 'refs']

/**
 * What the command would destroy wholesale, or null. It catches mistakes, and reads only the text:
 * a path held in a variable, or a script that deletes, is not seen.
 */
export function findDestruction(read: ReadCommand, where: Where): Destruction | null {
  for (const [{ words }, { folder, fallback }] of followFolders(read.parts, where)) {
    const harm = harmOf(words, folder, where, false) ?? (fallback && harmOf(words, fallback, where, true))
    if (harm) return harm
  }
  return null
}

export const describeDestruction = ({ action, ifCdFails }: Destruction): string =>
  ifCdFails ? `If the cd before it fails, this ${action}.` : `This ${action}.`

function harmOf(words: Word[], folder: Folder, where: Where, ifCdFails: boolean): Destruction | null {
  const [program, rest] = [programName(words[0]?.text), words.slice(1)]
  const harm = (action: string, deletesRepository = false): Destruction => ({ action, deletesRepository, ifCdFails })
  const lossAt = (word: Word) => lossOf(pathOf(word, folder, where), word.literal, where)
  if (program === 'rm' || program === 'find') {
    const loss = (program === 'rm' ? deletedByRm(rest) : deletedByFind(rest)).map(lossAt).find(Boolean)
    return loss ? harm(`deletes ${loss.description}`, loss.kind !== 'contents') : null
  }
  if (program === 'mv') {
    const given = readOptions(rest, '-t --target-directory -S --suffix', 'anywhere')
    const target = valuesOf(given, '-t', '--target-directory')[0] ?? given.operands.pop()
    const destination = target && pathOf(target, folder, where)
    const stays = !!destination && where.roots.some((root) => isInsideAsWritten(root, destination))
    const loss = given.operands.map(lossAt).find((each) => each && !(stays && each.kind === 'contents'))
    return loss ? harm(`moves away ${loss.description}`) : null
  }
  if (program !== 'git') return null
  const { folders, loss } = readGit(words, (path) => lossAt(path) !== null)
  if (!loss) return null
  const place = folders?.reduce((from: Folder, path) => pathOf(path, from, where), folder) ?? null
  if (place === null) return harm(loss)
  const isGranted = where.roots.some((root) => isInsideAsWritten(root, place) || isInsideAsWritten(place, root))
  return isGranted ? harm(`${loss} in ${place}`) : null
}

function deletedByRm(words: Word[]): Word[] {
  const given = readOptions(words, '', 'anywhere')
  return hasOption(given, '-r', '-R', '--recursive') ? given.operands : []
}

function lossOf(path: Folder, literal: boolean, { roots, home }: Where): Loss | null {
  if (path === null) return null
  const names = path.split(sep).filter(Boolean)
  const matches = (pattern: string, name: string) => (literal ? pattern === name : matchesName(pattern, name))
  for (const root of [...roots, home]) {
    const rootNames = root.split(sep).filter(Boolean)
    if (!rootNames.slice(0, names.length).every((name, index) => matches(names[index] ?? '', name))) continue
    const inside = names.slice(rootNames.length)
    if (inside.length === 0) return { kind: 'folder', description: `${root} and everything in it` }
    if (!literal && inside.every((name) => /^\??\*+$/.test(name))) {
      return { kind: 'contents', description: `everything in ${root}` }
    }
    const end = historyStores.some((store) => matches(inside.at(-1) ?? '', store)) ? -2 : -1
    const above = inside.slice(0, end)
    if (roots.includes(root) && matches(inside.at(end) ?? '', '.git') && !above.includes('node_modules')) {
      return { kind: 'history', description: `the git history in ${join(root, above.join(sep), '.git')}` }
    }
  }
  return null
}

/** The paths that a `find` empties. One that picks some files, such as `-name '*.pyc'`, empties none. */
function deletedByFind(words: Word[]): Word[] {
  const rest = words.filter((word) => !/^-[HLP]$/.test(word.text))
  const texts = textsOf(rest)
  const removes = findActions(rest).some(([program]) => programName(program?.text) === 'rm')
  if (!removes && !texts.includes('-delete')) return []
  const count = texts.findIndex((text) => /^[-(!]/.test(text))
  const starts = count > 0 ? rest.slice(0, count) : [{ text: '.', literal: true }]
  const tests = texts.flatMap((test, index) => {
    const value = texts[index + 1] ?? ''
    const excludes =
      /^(!|-not)$/.test(texts[index - 1] ?? '') || (texts[index + 2] === '-prune' && texts[index + 3] === '-o')
    const narrows = test === '-type' ? !/[fd]/.test(value) : narrowing.has(test) && value !== '*'
    return narrows && !excludes ? [{ test, value }] : []
  })
  if (tests.length === 0) return starts
  const picksHistory = tests.some(({ test, value }) => /^-i?name$/.test(test) && matchesName(value, '.git'))
  return picksHistory ? starts.map((start) => ({ ...start, text: `${start.text}/.git` })) : []
}
