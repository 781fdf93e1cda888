import { join, relative, sep } from 'node:path'
import * as z from 'zod'
import { readJson } from '../../config/json.ts'
import { matchesName } from '../../shell/glob.ts'
import { readOptions, valuesOf } from '../../shell/options.ts'
import { byName, quoteWords, textsOf, type Word } from '../../shell/words.ts'
import { nameOf, packageManagers } from './known-programs.ts'
import { isChosen, matchesPath, membersOf } from './packages.ts'
import { parentOf, pathIn, type ProjectFiles } from './project-files.ts'
import { doesNothing, readSteps, type Step } from './steps.ts'
import { taskFiles, tasksOf, type Task } from './tasks.ts'

const mostTasks = 1000

/** What a step asks a task runner for. */
interface Call {
  files: string[]
  /** These may hold a `*`. */
  names: string[]
  /** Relative to where the step runs. */
  folder?: string
  /** Runs in the workspace's members that fit these, and in all of them if there is none. */
  members?: string[]
  /** Added to the task's command. */
  extra?: string[]
}

/** Each has its options that take a value, and the subcommand that may come before its tasks. */
const taskRunners = byName<[files: string[], valued: string, subcommand?: RegExp]>({
  make: [taskFiles.make, '-C --directory -f --file'],
  just: [taskFiles.just, '-f --justfile'],
  mise: [taskFiles.mise, '-C', /^r(un)?$/],
  composer: [taskFiles.composer, '', /^run(-script)?$/],
  deno: [taskFiles.deno, '', /^task$/],
  'run-s run-p npm-run-all': [taskFiles.npm, ''],
  concurrently: [taskFiles.npm, '-n --names -c --prefix-colors'],
  turbo: [taskFiles.npm, '--filter -F --concurrency', /^run$/],
  lerna: [taskFiles.npm, '--scope --concurrency', /^run$/],
  nx: [taskFiles.npm, '-t --target --targets -p --projects', /^run-many$/],
})

function callOf([first, ...rest]: Word[]): Call | null {
  const program = nameOf(first?.text)
  if (packageManagers.has(program)) return scriptCall(program, rest)
  if (program === 'node' && rest[0]?.text === '--run') return { files: taskFiles.npm, names: textsOf(rest.slice(1, 2)) }
  if (first?.text.startsWith('@')) return { files: taskFiles.composer, names: [first.text.slice(1)] }
  const [files, valued = '', subcommand] = taskRunners.get(program) ?? []
  if (!files || rest.some(({ text }) => /^(--)?(affected|since|exclude|ignore)\b/.test(text))) return null
  const given = readOptions(rest, valued, 'anywhere')
  const values = (...names: string[]): string[] => textsOf(valuesOf(given, ...names))
  const operands = textsOf(given.operands).filter((word) => !/=|^\d+$/.test(word))
  if (subcommand?.test(operands[0] ?? '')) operands.shift()
  else if (/^(deno|nx|lerna)$/.test(program)) return null
  const named = values('-f', '--file', '--justfile')
  const tasks = operands.map((name) => name.replace(/^(p?npm|yarn|bun)(:| run | )/, ''))
  return {
    files: named.length > 0 ? named : files,
    names: [...tasks, ...values('-t', '--target', '--targets')],
    folder: values('-C', '--directory')[0],
    members: /^(turbo|lerna|nx)$/.test(program) ? values('--filter', '-F', '--scope', '-p', '--projects') : undefined,
  }
}

function scriptCall(manager: string, words: Word[]): Call | null {
  const valued = `--prefix -C --dir --cwd --filter -F --workspace --include${manager === 'npm' ? ' -w' : ''}`
  const dashes = words.findIndex(({ text }) => text === '--')
  const own = (dashes < 0 ? words : words.slice(0, dashes)).map((word) =>
    word.text === '-ws' ? { ...word, text: '--workspaces' } : word,
  )
  const operands = readOptions(own, valued, 'anywhere').operands
  const [first, second] = textsOf(operands)
  const skipped = first === 'workspace' ? 2 : 0
  const script = operands.slice(skipped).find(({ text }) => !/^(run|run-script|workspaces|foreach)$/.test(text))
  if (!script || (manager === 'bun' && first === 'test' && operands[0] === own[0])) return null
  // Only npm reads the options that follow a script's name.
  const end = manager === 'npm' ? own.length : own.indexOf(script)
  const given = readOptions(own.slice(0, end), valued, 'anywhere')
  const chosen = textsOf(valuesOf(given, '--filter', '-F', '--workspace', '-w', '--include'))
  if (skipped && second) chosen.push(second)
  const all = first === 'workspaces' || ['-r', '--recursive', '--workspaces'].some((name) => given.options.has(name))
  if (given.options.has('--since') || given.options.has('--exclude')) return null
  return {
    files: taskFiles.npm,
    names: [script.text === 't' ? 'test' : script.text],
    folder: valuesOf(given, '--prefix', '-C', '--dir', '--cwd')[0]?.text,
    members: all || chosen.length > 0 ? chosen : undefined,
    extra: textsOf([...own.slice(end + 1), ...(dashes < 0 ? [] : words.slice(dashes + 1))]),
  }
}

/** The path from the project's folder, or null for one outside it. */
export function pathInProject({ root }: ProjectFiles, absolute: string): string | null {
  const names = relative(root, absolute).split(sep)
  return names[0] === '..' ? null : names.join('/')
}

const Named = z.object({ name: z.string() }).catch({ name: '' })

async function foldersOf(files: ProjectFiles, folder: string, { members: filters }: Call): Promise<string[]> {
  if (!filters) return [folder]
  const lists = await Promise.all(['package.json', 'pnpm-workspace.yaml'].map((file) => membersOf(files, folder, file)))
  const patterns = filters.every((filter) => filter.startsWith('!')) ? ['*', ...filters] : filters
  const chosen: string[] = []
  for (const member of new Set(lists.flat())) {
    const path = pathIn(member, 'package.json')
    const { name } = Named.parse(readJson(path, await files.text(path)).value)
    const fits = (pattern: string): boolean =>
      matchesName(pattern, name) || matchesPath(pathIn(folder, pattern), member)
    if (isChosen(patterns, fits)) chosen.push(member)
  }
  return chosen
}

/** A file's text, after that of the makefiles that it includes by name. */
async function withIncludes(files: ProjectFiles, path: string): Promise<string> {
  const text = await files.text(path)
  const names = text.match(/(?<=^-?include )[\w./-]+$/gm)?.slice(0, 20) ?? []
  const included = names.map((name) => files.text(pathIn(parentOf(path), name)).catch(() => ''))
  return [...(await Promise.all(included)), text].join('\n')
}

/** The programs that a command comes down to, through scripts and recipes. A call that cannot be followed stays as it is. */
export async function follow(files: ProjectFiles, command: string, start: string): Promise<Step[]> {
  const leaves: Step[] = []
  const entered = new Set<string>()
  const parsed = new Map<string, Map<string, Task>>()

  async function run(line: string, folder: string, variables: Word[]): Promise<void> {
    for (const own of await readSteps(line, join(files.root, folder))) {
      const step = { ...own, variables: [...variables, ...own.variables] }
      if (!doesNothing(step) && !(await enter(step).catch(() => false))) leaves.push(step)
    }
  }

  async function enter(step: Step): Promise<boolean> {
    const call = callOf([...step.runner, ...step.words]) ?? callOf(step.words)
    const from = call && step.folder && pathInProject(files, join(step.folder, call.folder ?? ''))
    if (!call || from === null) return false
    const found = new Set<string>()
    for (const folder of await foldersOf(files, from, call)) {
      const listing = await files.list(folder)
      const file = call.files.find((name) => listing.has(name))
      for (const name of file ? call.names : []) {
        if (await runTasks(folder, pathIn(folder, file ?? ''), name, call.extra ?? [], step.variables)) found.add(name)
      }
    }
    return found.size > 0 && call.names.every((name) => found.has(name))
  }

  async function runTasks(folder: string, path: string, pattern: string, extra: string[], variables: Word[]) {
    const tasks = parsed.get(path) ?? tasksOf(path, await withIncludes(files, path))
    parsed.set(path, tasks)
    const names = pattern.includes('*') ? [...tasks.keys()].filter((name) => matchesName(pattern, name)) : [pattern]
    for (const name of names) {
      const [task, key] = [tasks.get(name), JSON.stringify([path, name, extra])]
      if (!task || entered.has(key) || entered.size >= mostTasks) continue
      entered.add(key)
      for (const need of task.needs) await runTasks(folder, path, need, [], variables)
      for (const line of task.lines)
        await run(`${line} ${quoteWords(extra)}`, pathIn(folder, task.folder ?? ''), variables)
    }
    return names.some((name) => tasks.has(name))
  }

  await run(command, start, [])
  return leaves
}
