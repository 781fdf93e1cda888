import { homedir } from 'node:os'
import type { CheckKind } from '../../../shared/evidence.ts'
import { followFolders } from '../../shell/folders.ts'
import { readOptions } from '../../shell/options.ts'
import type { Operator, Part } from '../../shell/part.ts'
import { readCommand, type ReadCommand } from '../../shell/read.ts'
import { isAssignment, textsOf, wordSet, type Word } from '../../shell/words.ts'
import { shells, valuedOptionsOf } from '../../shell/wrappers.ts'
import { byProgram, nameOf, toolPrograms, usualCheck } from './known-programs.ts'

/** One program that a command runs. `CI=1 timeout 9 npx jest -i` has a variable, a runner and the words `jest -i`. */
export interface Step {
  written: Word[]
  variables: Word[]
  runner: Word[]
  words: Word[]
  program: string
  /** Absolute. Null when only running the command would tell. */
  folder: string | null
  after: Operator
}

/** Programs that run another and end with its exit code. */
const transparent = wordSet('command exec env cross-env nice nohup stdbuf time timeout')

/** These also choose which copy of the program runs, or what it finds, so they stay part of a check. */
const runners =
  /^(npx|bunx|uvx|php|c8|nyc|xvfb-run|(npm|pnpm|yarn|bundle|mise) exec|(pnpm|yarn) dlx|bun x|(uv|poetry|pipenv|pdm|hatch|pipx|conda|pixi|coverage) run|python[\d.]*|py)(?= )/
const runnerValues =
  '-p --package --from --with --python --extra --group --project --directory -n --name -W -X --source --reporter -r'
const runsNothing = /^(-[cChvVS]|--(help|version|call|chdir))$/

/** `sh -n` checks a script's syntax, and runs none of it. */
const onlyParses = (step: Step | undefined): boolean =>
  step !== undefined && shells.has(step.program) && step.words[1]?.text === '-n'

export function stepsOf({ statements }: ReadCommand, cwd: string): Step[] {
  const steps: Step[] = []
  // The reader lists a wrapper, and then what it wraps with the very same words.
  const seen = new Set<Word | undefined>()
  for (const [part, { folder }] of followFolders(statements, { cwd, roots: [], home: homedir() })) {
    const written = [...(part.variables ?? []), ...part.words]
    if (seen.has(written.at(-1))) continue
    seen.add(written.at(-1))
    const step = { ...takeApart(part), written, folder, after: part.after }
    const isOnlyParsed = onlyParses(steps.at(-1)) && steps.at(-1)?.words.at(-1)?.text === written.at(-1)?.text
    // What a shell runs follows it as steps of their own.
    if (onlyParses(step) || ((!shells.has(step.program) || step.words.length === 1) && !isOnlyParsed)) steps.push(step)
  }
  return steps
}

/** Throws a refusal for a command that is too large or too tangled to read. */
export const readSteps = async (command: string, cwd: string): Promise<Step[]> =>
  stepsOf(await readCommand(command), cwd)

function takeApart(part: Part): Pick<Step, 'variables' | 'runner' | 'words' | 'program'> {
  const variables = [...(part.variables ?? [])]
  const runner: Word[] = []
  let { words } = part
  for (let depth = 0; depth < 16; depth++) {
    const start = words.findIndex((word) => !isAssignment(word))
    variables.push(...(start < 0 ? words : words.slice(0, start)))
    words = start < 0 ? [] : words.slice(start)
    const [name, next] = [nameOf(words[0]?.text), words[1]?.text ?? '']
    const direct = /^(pnpm|yarn|bun)$/.test(name) && toolPrograms.has(next)
    const length = direct ? 1 : runners.exec(`${name} ${next} `)?.[0].split(' ').length
    if (!length && !transparent.has(name)) break
    const valued = length ? runnerValues : valuedOptionsOf(name)
    const { options, operands } = readOptions(words.slice(length ?? 1), valued, 'leading')
    if ([...options.keys()].some((option) => runsNothing.test(option)) || (length && operands.length === 0)) break
    if (length) runner.push(...words.slice(0, -operands.length))
    words = operands.slice(name === 'timeout' ? 1 : 0)
  }
  return { variables, runner, words, program: nameOf(words[0]?.text) }
}

export const kindOf = ({ words }: Step): CheckKind | undefined => usualCheck(textsOf(words))?.kind

const lineOf = ({ program, words }: Step): string => [program, ...textsOf(words.slice(1))].join(' ')

const quiet = wordSet('true : echo printf cd pushd popd set export')
export const doesNothing = (step: Step): boolean =>
  step.words.length === 0 || quiet.has(step.program) || /^exit( 0)?$|^(source|\.) \S*\/activate$/.test(lineOf(step))

const watchWords = byProgram({
  vitest: 'watch dev -w',
  'tsc tsgo vue-tsc mocha ava webpack rollup': '-w',
  pytest: '-f --looponfail',
  'gradle gradlew': '-t --continuous',
  cargo: 'watch',
})
const watchers = wordSet('nodemon watch watchexec entr ptw pytest-watch bacon')
export const isWatchWord = (program: string, word: string): boolean =>
  /^--watch(All)?(=true)?$/.test(word) || (watchWords.get(program)?.has(word) ?? false)

export function watches({ program, words }: Step): boolean {
  const texts = textsOf(words)
  const once = (word: string, at: number): boolean =>
    /^--(run|no-watch|watch(All)?=false)$/.test(word) || (word.startsWith('--watch') && texts[at + 1] === 'false')
  if (texts.some(once) || (program === 'vitest' && texts[1] === 'run')) return false
  return watchers.has(program) || texts.some((word) => isWatchWord(program, word))
}

const fixWords = byProgram({
  'gofmt gofumpt goimports prettier shfmt': '-w',
  'rubocop standardrb': '-a -A',
  'jest vitest': '-u',
})
export const isFixWord = (program: string, word: string): boolean =>
  /^--(fix(-only|=true)?|write|apply(-unsafe)?|auto-?correct(-all)?|in-place|update(Snapshot|-snapshots)?|snapshot-update)$/.test(
    word,
  ) ||
  (fixWords.get(program)?.has(word) ?? false)
const formatter =
  /^(black|isort|oxfmt|rustfmt|phpcbf|pre-commit run|go mod tidy|(ruff|mix|dotnet|dart) format|(cargo|go|deno|dprint) (\+\S+ )?(fmt|fix))( |$)/

/** It rewrites source files. */
export const fixes = (step: Step): boolean =>
  step.words.some(({ text }) => isFixWord(step.program, text)) ||
  (formatter.test(lineOf(step)) && !/ --?(check|diff|verify|list-different)/.test(lineOf(step)))

const installer =
  /^(sudo (-\S+ )*)?(npm|pnpm|yarn|bun|deno|pip[\d.]*|pipx|pipenv|uv|poetry|pdm|conda|mamba|micromamba|pixi|go|cargo|rustup|mise|asdf|nvm|fnm|pyenv|corepack|bundle|gem|composer|mix|dotnet|playwright|apt|apt-get|dnf|yum|apk|brew) (-\S+ ([^-]\S* )?){0,4}((pip|tool|python|mod|toolchain|component|target|workspace \S+) )?(i|ci|install|uninstall|add|remove|rm|un|update|up|upgrade|sync|get|download|tidy|fetch|require|restore|rebuild|link|prune|use|enable|venv|deps\.get)( |$)|^(yarn|bundle)( --(?!version|help)\S+)*$|^(venv|virtualenv) /
export const installs = (step: Step): boolean => installer.test(lineOf(step))
