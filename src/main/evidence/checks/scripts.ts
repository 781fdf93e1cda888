import { posix, resolve } from 'node:path'
import * as z from 'zod'
import { readJson } from '../../config/json.ts'
import { readOptions } from '../../shell/options.ts'
import { textsOf, wordSet } from '../../shell/words.ts'
import { realPathOf } from '../../system/real-path.ts'
import { follow, pathInProject } from './follow.ts'
import { usualCheck } from './known-programs.ts'
import { parentOf, pathIn, ProjectFiles, upFrom } from './project-files.ts'
import { kindOf, watches, type Step } from './steps.ts'
import { isTestFile } from './test-files.ts'

export interface Inspection {
  /** It surely never ends. */
  watches: boolean
  /** It runs nothing but `true`, `:`, `echo` or `exit 0`. */
  idle: boolean
  /** A failing test keeps the rest of it from running: more steps follow, or the runner is told to bail. */
  stopsEarly: boolean
  /** The project's files that drive or configure it, relative to the project's folder. */
  scripts: string[]
}

const interpreters = wordSet('node tsx ts-node zx bun deno ruby perl lua pwsh source .')
const loads = '--require -r --import --loader'
const configures = /^(--(config(-file)?|rcfile|require|import|loader|test-reporter|setupFiles)|-[cr])$/
const installed = /(^|\/)(node_modules|\.?v?env|vendor)\//
const product = /^(src|lib|app|cmd|dist|build|out|target)\/|^(index|main|app|cli|server|__main__)\.\w+$/

/** What a check leads to, on the files as they are now. Of one that cannot be read, nothing is claimed. */
export async function inspectCheck(root: string, check: { command: string; folder: string }): Promise<Inspection> {
  const files = new ProjectFiles(await realPathOf(root))
  const steps = await follow(files, check.command, check.folder).catch(() => null)
  if (!steps) return { watches: false, idle: false, stopsEarly: false, scripts: [] }
  const scripts = new Set<string>()
  for (const step of steps) {
    for (const name of driversOf(step)) {
      const path = step.folder && pathInProject(files, resolve(step.folder, name))
      if (!path || installed.test(path)) continue
      const isFile = (await files.list(parentOf(path))).get(posix.basename(path)) === false
      if (isFile && !(await isEntryPoint(files, path))) scripts.add(path)
    }
  }
  return {
    watches: steps.some(watches),
    idle: steps.length === 0,
    stopsEarly: stopsEarly(steps),
    scripts: [...scripts],
  }
}

const bails = /^(--bail(=.*)?|--exitfirst|--maxfail.*|--?fail-?fast)$/

function stopsEarly(steps: Step[]): boolean {
  const first = Math.max(0, steps.map(kindOf).indexOf('test'))
  const isBailing = ({ program, words }: Step): boolean =>
    textsOf(words).some((word) => bails.test(word) || (program === 'pytest' && word === '-x'))
  return steps.slice(first + 1).some(({ after }) => after !== '|' && after !== '||') || steps.some(isBailing)
}

/** Words that name a driver, if there is such a file. */
function driversOf({ program, words }: Step): string[] {
  const [first = '', ...rest] = textsOf(words)
  const usual = usualCheck([first, ...rest])
  const interprets = interpreters.has(program)
  const drivers = first.includes('/') || first.includes('.') ? [first] : []
  if (interprets && !usual) {
    const { options, operands } = readOptions(words.slice(rest[0] === 'run' ? 2 : 1), loads, 'leading')
    const runsOperand = !['-c', '-e', '-p', '--eval', '--print'].some((option) => options.has(option))
    if (runsOperand) drivers.push(...textsOf(operands.slice(0, 1)))
  }
  if (!usual && !interprets) return drivers
  // To these, `-c` means "check this file".
  const checks = interprets || program === 'prettier'
  const options = rest.flatMap((word) => (word.startsWith('--') ? word.split('=', 2) : word))
  const namesConfig = (option = ''): boolean => configures.test(option) && !(checks && option === '-c')
  return [...drivers, ...options.filter((_, at) => namesConfig(options[at - 1]))]
}

const Entries = z.object({ main: z.unknown(), module: z.unknown(), bin: z.unknown(), exports: z.unknown() }).partial()

async function isEntryPoint(files: ProjectFiles, path: string): Promise<boolean> {
  if (isTestFile(path) || /test|check|lint|config/i.test(posix.basename(path))) return false
  for (const folder of upFrom(parentOf(path))) {
    const manifest = pathIn(folder, 'package.json')
    if (folder !== '' && !(await files.has(manifest))) continue
    const own = posix.relative(folder, path)
    const entries = await files
      .text(manifest)
      .then((text) => JSON.stringify(Entries.parse(readJson(manifest, text).value)))
      .catch(() => '')
    return product.test(own) || entries.replaceAll('"./', '"').includes(JSON.stringify(own))
  }
  return false
}
