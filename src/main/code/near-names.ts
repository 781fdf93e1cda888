import path from 'node:path'
import leven from 'leven'
import { foldersAbove } from '../system/disk.ts'
import { listFiles, type Walk } from './ripgrep.ts'

const MOST_FILES = 50_000
const SHOWN = 3

/** How many slips part two names of files. Another extension is one, and so are two swapped letters. */
function slipsBetween(wanted: string, name: string, most: number): number {
  const stemOf = (each: string) => each.replace(/(?<=.)\.[^.]*$/, '')
  if (wanted !== name && stemOf(wanted) === stemOf(name)) return 1
  const slips = leven(wanted, name, { maxDistance: most + 1 })
  const lettersOf = (each: string) => each.split('').sort().join('')
  return slips === 2 && lettersOf(wanted) === lettersOf(name) ? 1 : slips
}

/** The paths among `known` that a model may have meant: those of the same name, or else of the most similar. */
export function nearestPaths(wanted: string, known: Iterable<string>): string[] {
  const nameOf = (file: string) => path.basename(file).toLowerCase()
  const name = nameOf(wanted)
  const most = Math.min(4, Math.ceil(path.parse(name).name.length / 3))
  const bySlips = Map.groupBy(new Set(known), (file) => slipsBetween(name, nameOf(file), most))
  const fewest = Math.min(...bySlips.keys())
  // A slip in the right folder is as likely as the right name in another.
  const beside = (slips: number) => bySlips.get(slips)?.filter((file) => path.dirname(file) === path.dirname(wanted))
  const near = fewest > most ? [] : [...(bySlips.get(fewest) ?? []), ...((fewest < most && beside(fewest + 1)) || [])]
  return near
    .map((file) => ({ file, distance: leven(wanted, file) }))
    .sort((a, b) => a.distance - b.distance || (a.file < b.file ? -1 : 1))
    .slice(0, SHOWN)
    .map(({ file }) => file)
}

/** The files and folders of a walk, relative to its folder. */
export async function pathsIn(walk: Walk): Promise<string[]> {
  const { files } = await listFiles(walk, MOST_FILES)
  return [...new Set(files.flatMap(foldersAbove)), ...files]
}
