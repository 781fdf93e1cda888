import { parse as parseYaml } from 'yaml'
import * as z from 'zod'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import { readJson } from '../../config/json.ts'
import { matchesName } from '../../shell/glob.ts'
import { pathIn, upFrom, type ProjectFiles } from './project-files.ts'

const deepest = 4
const mostFolders = 2000
const mostNames = 100_000
const foldersAtOnce = 32

/** What these hold is not the project's own, or is not meant to pass. */
const leftOut =
  /^(\..*|node_modules|bower_components|vendor(ed)?|third[_-]party|(__)?fixtures?(__)?|_?examples?|samples?|templates?(-.*)?|test_?data|fuzz|target|dist|_?build|out|deps|venv|site-packages|__pycache__)$/i

const namesOf = (pattern: string): string[] => pattern.split('/').filter((name) => name !== '' && name !== '.')

/** Whether a relative path fits a pattern with `*` and `**`. */
export function matchesPath(pattern: string, path: string): boolean {
  const names = namesOf(path)
  let reached = [0]
  for (const part of namesOf(pattern)) {
    const [first = Infinity] = reached
    reached =
      part === '**'
        ? [...names.keys(), names.length].filter((at) => at >= first)
        : reached.filter((at) => at < names.length && matchesName(part, names[at] ?? '')).map((at) => at + 1)
  }
  return reached.includes(names.length)
}

/** The last pattern that fits decides, and one that starts with `!` says no. */
export const isChosen = (patterns: string[], fits: (pattern: string) => boolean): boolean =>
  patterns.findLast((pattern) => fits(pattern.replace(/^!/, '')))?.startsWith('!') === false

const Patterns = z.array(z.string()).catch([])
const Packages = z.object({ packages: Patterns }).transform(({ packages }) => packages)
const Workspaces = z.object({ workspaces: z.union([Packages, Patterns]).default([]) }).catch({ workspaces: [] })

const memberLists: Record<string, (path: string, text: string) => string[]> = {
  'package.json': (path, text) => Workspaces.parse(readJson(path, text).value).workspaces,
  'pnpm-workspace.yaml': (path, text) => {
    try {
      return Packages.catch([]).parse(parseYaml(text, { logLevel: 'error' }))
    } catch (error) {
      // The rest of the message quotes the file.
      throw new Refusal(`${path}: ${messageOf(error).replace(/:?\n.*/s, '')}`)
    }
  },
  'go.work': (_, text) =>
    [...text.matchAll(/^(?:use)?[ \t(]*"?([\w.][^\s"()]*)"?[ \t)]*(?:\/\/.*)?$/gm)].map(([, path = '']) => path),
}

/** The folders that a workspace's file names as its members. */
export async function membersOf(files: ProjectFiles, folder: string, file: string): Promise<string[]> {
  const path = pathIn(folder, file)
  const patterns = memberLists[file]?.(path, await files.text(path)) ?? []
  const members = new Set<string>()
  let visits = 0

  async function expand(from: string, [name, ...rest]: string[], depth: number): Promise<void> {
    if (name === undefined) return void members.add(from)
    if (visits++ > mostFolders) return
    if (name === '**') await expand(from, rest, depth)
    for (const [child, isFolder] of await files.list(from)) {
      if (!isFolder || child === 'node_modules' || !matchesName(name, child)) continue
      // `packages/*` may hold a package called `templates`, but `examples/*` holds only examples.
      if (name === '*' || (name !== '**' && !leftOut.test(child))) await expand(pathIn(from, child), rest, depth)
      else if (depth < deepest && !leftOut.test(child)) await expand(pathIn(from, child), [name, ...rest], depth + 1)
    }
  }
  for (const pattern of patterns) if (!pattern.startsWith('!')) await expand(folder, namesOf(pattern), 0)
  const fits = (member: string) => (pattern: string) => matchesPath(pathIn(folder, pattern), member)
  return [...members].filter((member) => member !== folder && isChosen(patterns, fits(member))).sort()
}

/** The folders that may hold a package or its tests, outer ones first. */
export async function listFolders(files: ProjectFiles, problems: Set<string>): Promise<string[]> {
  const queue = new Set([''])
  const ignoreRules = new Map<string, string[]>()
  const folders: string[] = []
  let [visited, names] = [0, 0]

  async function visit(folder: string): Promise<void> {
    const listing = await files.list(folder)
    names += listing.size
    // A submodule or a virtual environment.
    if (folder !== '' && (listing.get('.git') === false || listing.has('pyvenv.cfg'))) return
    folders.push(folder)
    for (const file of Object.keys(memberLists).filter((name) => listing.has(name))) {
      const skip = (error: unknown) => void problems.add(unreadable(error))
      for (const member of (await membersOf(files, folder, file).catch(skip)) ?? []) queue.add(member)
    }
    if (listing.has('.gitignore'))
      ignoreRules.set(folder, rulesOf(folder, await files.textsIn(folder, /^\.gitignore$/)))
    if (upFrom(folder).length > deepest) return
    const around = upFrom(folder).toReversed()
    const rules = around.flatMap((each) => ignoreRules.get(each) ?? [])
    for (const [name, isFolder] of listing) {
      if (!isFolder || leftOut.test(name) || queue.size > 2 * mostFolders) continue
      const child = pathIn(folder, name)
      if (!isChosen(rules, (rule) => matchesPath(rule, child))) queue.add(child)
    }
  }

  while (visited < queue.size && visited < mostFolders && names < mostNames) {
    const batch = [...queue].slice(visited, visited + foldersAtOnce)
    visited += batch.length
    await Promise.all(batch.map(visit))
  }
  if (visited < queue.size)
    problems.add("The project has too many folders to search them all, so a package's checks may be missing.")
  return folders.sort()
}

/** The lines of a `.gitignore`, as patterns from the project's folder. */
function rulesOf(folder: string, text: string): string[] {
  return [...text.matchAll(/^(!?)([^#\s].*)/gm)].slice(0, 1000).map(([, not = '', line = '']) => {
    const pattern = line.trim().replace(/\/\*\*$/, '/*')
    return `${not}${folder}/${/\/./.test(pattern) ? '' : '**/'}${pattern}`
  })
}

export const unreadable = (error: unknown): string =>
  `A file that may name checks could not be read. ${messageOf(error).replace(/\.?$/, '.')}`
