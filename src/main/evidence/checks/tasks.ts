import { posix } from 'node:path'
import * as z from 'zod'
import { readJson } from '../../config/json.ts'
import { quoteWords } from '../../shell/words.ts'
import { parseToml } from '../../system/text.ts'

/** A script, target or recipe. Each of its lines runs in a shell of its own. */
export interface Task {
  /** The tasks that run with it. */
  needs: string[]
  lines: string[]
  /** Relative to its file. */
  folder?: string
}

/** For each program that runs tasks, the files that it reads them from, in its own order. */
export const taskFiles = {
  npm: ['package.json'],
  composer: ['composer.json'],
  deno: ['deno.json', 'deno.jsonc'],
  make: ['GNUmakefile', 'makefile', 'Makefile'],
  just: ['justfile', 'Justfile', '.justfile'],
  mise: ['mise.toml', '.mise.toml'],
}

const Lines = z.union([z.string().transform((line) => [line]), z.array(z.string().catch('true'))])
const Entry = z.union([
  Lines.transform((lines) => ({ needs: [], lines })),
  z
    .object({ run: Lines.catch([]), command: Lines.catch([]), depends: Lines.catch([]), dir: z.string().catch('') })
    .transform(({ run, command, depends, dir }) => ({ needs: depends, lines: [...run, ...command], folder: dir })),
])
const Entries = z.record(z.string(), Entry.catch({ needs: [], lines: [] })).catch({})
const Manifest = z.object({ scripts: Entries, tasks: Entries }).catch({ scripts: {}, tasks: {} })

export function tasksOf(path: string, text: string): Map<string, Task> {
  if (path.endsWith('.toml')) return new Map(Object.entries(parseToml(path, text, Manifest).tasks))
  if (!/\.jsonc?$/.test(path)) return recipeTasks(path, text)
  const { scripts, tasks } = Manifest.parse(readJson(path, text).value)
  const entries = Object.entries(posix.basename(path).startsWith('deno') ? tasks : scripts)
  return new Map(entries.map(([name, { lines }]) => [name, { lines, needs: [`pre${name}`, `post${name}`] }]))
}

const recipeEnd = String.raw`(?<needs>(?:\\\n|.)*)(?<body>(?:(?:\n(?:(?:#|ifn?eq|ifn?def|else|endif).*)?)*\n[ \t].*)*)`
const makeRule = new RegExp(String.raw`^(?<names>[^\s:=#][^\n:=#]*)::?(?![:=])${recipeEnd}`, 'gm')
/** A recipe that must be given an argument is no check. */
const justRecipe = new RegExp(
  String.raw`^@?(?<names>[\w-]+)(?: +(?:\*\$?[\w-]+|[$+*]?[\w-]+=(?:'[^'\n]*'|"[^"\n]*"|\w+)))* *:(?!=)${recipeEnd}`,
  'gm',
)
const variable = /^(?:export |override )?(?<name>[\w.-]+)[ \t]*(?<how>[:?+]*)=(?<value>(?:\\\n|.)*)/gm
export const recipesIn = (path: string, text: string) => text.matchAll(/justfile$/i.test(path) ? justRecipe : makeRule)
export const variablesIn = (text: string) => text.matchAll(variable)

const reference = /(?<!\$)\$[({]([\w.-]+)[)}]|\{\{ *([\w-]+) *\}\}/g
const prefix = /^[\s@+-]+/
const longestLine = 10_000

function recipeTasks(path: string, text: string): Map<string, Task> {
  const values = new Map([['MAKE', 'make']])
  for (const { groups: { name = '', how, value = '' } = {} } of variablesIn(text)) {
    const before = how === '+' ? `${values.get(name) ?? ''} ` : ''
    const written = value.replace(/#.*/, '').trim()
    values.set(name, (before + written.replace(/^(["'])(.*)\1$/, '$2')).slice(0, 1000))
  }
  // A program that only make could name stays in the line, so that the line does not seem to do nothing.
  const expand = (line: string): string =>
    line
      .replaceAll(reference, (_, make, just, at) => values.get(make ?? just) ?? (at === 0 ? 'unknown' : ''))
      .slice(0, longestLine)
  // A variable's value may name others.
  const expanded = (line: string): string => expand(expand(expand(line))).replaceAll('$$', '$')

  const tasks = new Map<string, Task>()
  for (const { groups: { names = '', needs = '', body = '' } = {} } of recipesIn(path, text)) {
    const [before = '', ...inline] = needs.replaceAll('\\\n', ' ').replace(/#.*/, '').split(';')
    const lines = `\t${inline.join(';')}${body.replaceAll('\\\n', ' ')}`
      .split('\n')
      .filter((line) => /^\s+[^\s#]/.test(line))
      .map((line) => expanded(line.replace(prefix, '')).replace(prefix, ''))
    for (const name of names.trim().split(/\s+/, 100)) {
      const task = tasks.get(name) ?? { needs: [], lines: [] }
      if (!before.includes('=')) task.needs.push(...(expanded(before).match(/[^\s()|&]+/g) ?? []))
      tasks.set(name, { ...task, lines: lines.length > 0 ? lines : task.lines })
    }
  }
  // A target with no recipe leaves its work to others, which a pattern or an included file may define.
  for (const task of tasks.values()) {
    if (task.lines.length === 0)
      task.lines = task.needs.filter((need) => !tasks.has(need)).map((need) => `make ${quoteWords([need])}`)
  }
  return tasks
}
