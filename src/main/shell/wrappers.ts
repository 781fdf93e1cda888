import { hasOption, readOptions, valuesOf } from './options.ts'
import type { Part, Script } from './part.ts'
import { byName, programName, quoteWords, textsOf, wordSet, type Word } from './words.ts'

type Wrapper = {
  /** Options that take a value. */
  valued?: string
  /** Options whose value is shell code, or the folder to run in. */
  script?: string
  folder?: string
  /** How many operands come before the command. */
  skip?: number
  /** The operands are joined and read as shell code. */
  joins?: true
  /** It runs in the calling shell, so a `cd` behind it lasts. */
  builtin?: true
}

const packageRunner: Wrapper = { valued: '-p --package --from --with', script: '-c --call' }

const wrappers = byName<Wrapper>({
  caffeinate: { valued: '-t -w' },
  'busybox coproc nohup setsid': {},
  'bunx npx uvx': packageRunner,
  'chroot chrt taskset': { skip: 1 },
  doas: { valued: '-u -C' },
  env: { valued: '-u --unset -a --argv0 -P', script: '-S --split-string', folder: '-C --chdir' },
  eval: { joins: true, builtin: true },
  exec: { valued: '-a' },
  flock: { valued: '-w --timeout -E --conflict-exit-code', script: '-c --command', skip: 1 },
  ionice: { valued: '-c --class -n --classdata' },
  nice: { valued: '-n --adjustment' },
  script: { script: '-c --command', skip: 1 },
  stdbuf: { valued: '-i -o -e --input --output --error' },
  strace: { valued: '-e -o -p -s -u' },
  su: { valued: '-s --shell -g --group', script: '-c --command', skip: 1 },
  sudo: { valued: '-u --user -g --group -h --host -p --prompt -C -R -T -U -r -t', folder: '-D --chdir' },
  time: { valued: '-f --format -o --output', builtin: true },
  timeout: { valued: '-s --signal -k --kill-after', skip: 1 },
  trap: { joins: true },
  watch: { valued: '-n --interval', joins: true },
  xargs: { valued: '-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars' },
  'xvfb-run': { valued: '-n -s -e -f -w' },
  '! { builtin command do else if then until while': { builtin: true },
})

const runnerCommands = new Set(
  `bun x, bundle exec, conda run, npm exec, npm x, pipenv run, pipx run, pnpm dlx, pnpm exec, poetry run, uv run,
  yarn dlx, yarn exec`.split(/,\s+/),
)

export const shells = wordSet('ash bash csh dash fish ksh sh tcsh zsh')

function wrapperOf(words: Word[]): { wrapper: Wrapper; rest: Word[] } | null {
  const name = programName(words[0]?.text)
  if (runnerCommands.has(`${name} ${words[1]?.text}`)) return { wrapper: packageRunner, rest: words.slice(2) }
  const wrapper = wrappers.get(name)
  return wrapper ? { wrapper, rest: words.slice(1) } : null
}

export const valuedOptionsOf = (wrapper: string): string => wrappers.get(wrapper)?.valued ?? ''
export const isWrapper = (words: Word[]): boolean => wrapperOf(words) !== null

/** What a part runs in its turn. `previous` may be piping a script into it. */
export function unwrap(part: Part, previous: Part | undefined): (Part | Script)[] {
  const name = programName(part.words[0]?.text)
  if (shells.has(name)) return unwrapShell(part, previous)
  if (name === 'find') return findActions(part.words).map((words) => ({ ...inChild(part), words }))
  const found = wrapperOf(part.words)
  if (!found) return []
  const { wrapper, rest } = found
  const { valued = '', script = '', folder = '', skip = 0 } = wrapper
  const read = (words: Word[]) => readOptions(words, `${valued} ${script} ${folder}`, 'leading')
  const before = read(rest)
  if (name === 'command' && hasOption(before, '-v', '-V')) return []
  const behind = skip > 0 ? read(before.operands.slice(skip)) : null
  const { operands } = behind ?? before
  const start = operands.findIndex((word) => !/^\w+=/.test(word.text))
  const words = start < 0 ? [] : operands.slice(start)

  const place = wrapper.builtin ? { after: part.after, shell: part.shell } : inChild(part)
  const moves = valuesOf(before, ...folder.split(' ')).map((path) => ({
    ...place,
    words: [{ text: 'cd', literal: true }, path],
  }))
  const inside = moves.length > 0 ? { ...place, after: '&&' as const } : place
  const [code] = [before, behind].flatMap((given) => (given ? valuesOf(given, ...script.split(' ')) : []))
  if (code) return [...moves, { ...inside, source: `${code.text} ${quoteWords(textsOf(words))}` }]
  if (wrapper.joins) return [{ ...inside, source: textsOf(operands).join(' ') }]
  return [...moves, { ...inside, words, input: part.input }]
}

const inChild = ({ after, shell }: Part) => ({ after, shell: { parent: shell } })

function unwrapShell(part: Part, previous: Part | undefined): (Part | Script)[] {
  const words = part.words.slice(1).map((word) => ({ ...word, text: word.text.replace(/^\+/, '-') }))
  const given = readOptions(words, '-o -O --rcfile --init-file', 'leading')
  const [first] = given.operands
  if (first && hasOption(given, '-c')) return [{ ...inChild(part), source: first.text }]
  if (first && !hasOption(given, '-s')) return [{ ...inChild(part), words: given.operands }]
  const source = part.input ?? (part.after === '|' && previous ? outputOf(previous) : undefined)
  return source === undefined ? [] : [{ ...inChild(part), source }]
}

function outputOf({ words, input }: Part): string | undefined {
  const name = programName(words[0]?.text)
  if (name !== 'echo' && name !== 'printf') return input
  const { operands } = readOptions(words.slice(1), '', 'leading')
  return textsOf(operands).join(' ').replaceAll('\\n', '\n')
}

/** The commands behind find's `-exec` and its kin. */
export function findActions(words: Word[]): Word[][] {
  const actions: Word[][] = []
  let action: Word[] | null = null
  for (const word of words) {
    if (word.text === ';' || word.text === '+') action = null
    else if (action) action.push(word)
    else if (/^-(exec|ok)(dir)?$/.test(word.text)) actions.push((action = []))
  }
  return actions
}
