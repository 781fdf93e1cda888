import type { CheckKind } from '../../../shared/evidence.ts'
import { readOptions } from '../../access/shell/options.ts'
import { programName, textsOf, wordSet, type Word } from '../../access/shell/words.ts'
import { usualKind } from './usual.ts'

/** Programs that run another and end with its exit code, with their options that take a value. */
const transparent = new Map(
  Object.entries({
    command: '',
    env: '-u --unset',
    'cross-env': '',
    nice: '-n --adjustment',
    nohup: '',
    stdbuf: '-i -o -e',
    time: '-f --format',
    timeout: '-s --signal -k --kill-after',
    'xvfb-run': '-n -s -e -f -w',
  }),
)
const notTransparent = /^(-[vVCS]|--(help|version|chdir|split-string))$/

/** These also choose which copy of the program runs, so they stay part of a check's name. */
const runners =
  /^(npx|bunx|uvx|php|(npm|pnpm|yarn|bundle) exec|(pnpm|yarn) dlx|bun x|(uv|poetry|pipenv|pdm|hatch|pipx|conda|pixi|coverage) run|python[\d.]*|py)(?= |$)/
const runnerValues =
  '-p --package --from --with --python --extra --group --project --directory -n --name -W -X --source'

const cosmetic = wordSet('CI NO_COLOR FORCE_COLOR TERM COLUMNS PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE RUST_BACKTRACE')

const isAssignment = (text: string): boolean => /^[A-Za-z_]\w*\+?=/.test(text)

/** A variable can narrow a check as an argument can. These are the assignments that might. */
export const tellingOf = (texts: string[]): string[] =>
  texts.filter((text) => isAssignment(text) && !cosmetic.has(text.slice(0, text.indexOf('='))))

/** A command's words without the assignments and wrappers before them. */
export function unwrapped(all: Word[]): { variables: string[]; words: Word[] } {
  const variables: string[] = []
  let words = all
  for (let depth = 0; depth < 16; depth++) {
    const start = words.findIndex(({ text }) => !isAssignment(text))
    variables.push(...tellingOf(textsOf(start < 0 ? words : words.slice(0, start))))
    words = start < 0 ? [] : words.slice(start)
    const name = programName(words[0]?.text)
    const valued = transparent.get(name)
    if (valued === undefined) break
    const { options, operands } = readOptions(words.slice(1), valued, 'leading')
    if ([...options.keys()].some((option) => notTransparent.test(option))) break
    words = operands.slice(name === 'timeout' ? 1 : 0)
  }
  return { variables, words }
}

export function kindOf(all: Word[]): CheckKind | null {
  let words = all
  for (let depth = 0; depth < 4; depth++) {
    const runner = runners.exec(`${programName(words[0]?.text)} ${words[1]?.text}`)?.[0]
    if (!runner) break
    const { options, operands } = readOptions(words.slice(runner.split(' ').length), runnerValues, 'leading')
    if (['-c', '-h', '--help', '-V', '--version'].some((option) => options.has(option))) return null
    words = operands.map((word, index) => (index === 0 ? { ...word, text: word.text.replace(/(?<=.)@.*/, '') } : word))
  }
  return usualKind(textsOf(words))
}

/** One spelling for commands that do the same. */
export function spelling(texts: string[]): string[] {
  const [name = '', ...rest] = texts
  if (!/^(npm|pnpm|yarn)$/.test(name)) return texts
  const ownEnd = rest.includes('--') ? rest.indexOf('--') : rest.length
  const words = rest.filter((word, index) => name !== 'npm' || index >= ownEnd || !/^(-s|--silent)$/.test(word))
  if (words[0] === 'run' || words[0] === 'run-script') return [name, 'run', ...words.slice(1)]
  if (words[0] === 't' || words[0] === 'test') return [name, 'run', 'test', ...words.slice(1)]
  return name === 'npm' ? [name, ...words] : [name, 'run', ...words]
}
