import { relative, resolve } from 'node:path'
import type { CheckKind } from '../../../shared/evidence.ts'
import { onlyLooks, outputsOf } from '../../shell/looks.ts'
import { readCommand } from '../../shell/read.ts'
import { isChain, runsCommand, withoutMerge, writeWord } from '../../shell/spelling.ts'
import { isAssignment, quoteWords, textsOf, wordSet, type Word } from '../../shell/words.ts'
import { realPathOf } from '../../system/real-path.ts'
import { byProgram, mainKind, usualCheck } from './known-programs.ts'
import { doesNothing, fixes, installs, isFixWord, isWatchWord, kindOf, readSteps, stepsOf, type Step } from './steps.ts'

export interface CheckCommand {
  /** Each usual check that it runs, in its plain form. `cwd` is absolute. `narrow`: it names files or packages. */
  checks: { command: string; cwd: string; kind: CheckKind; narrow: boolean; words: string[] }[]
  /** It does nothing but check, cd, and print or filter output. */
  onlyChecks: boolean
  onlyLooks: boolean
  /** A pipe, `||`, `;` or `&` means that its exit code need not be that of its checks. */
  hidesExit: boolean
  /** It checks, and leaves something running with `&`. */
  background: boolean
  /** It installs or removes packages or toolchains. */
  installs: boolean
}

/** Options that choose tests by name or stop a run early. One that ends in `=` takes a value. */
const scriptFilters = '-t= --testNamePattern= --test-name-pattern= -g= --grep= --bail'
const partial = byProgram({
  'npm pnpm yarn bun jest vitest react-scripts': `${scriptFilters} -b --onlyFailures --onlyChanged --changed`,
  'node tsx': '--test-name-pattern= --test-skip-pattern= --test-only',
  'mocha playwright': '-g= --grep= -f= --fgrep= --invert -b --bail -x',
  'pytest py.test': '-k= -x --exitfirst --maxfail= --deselect= --lf --last-failed --sw --stepwise --pdb',
  'unittest manage.py': '-k= -f --failfast',
  'go gotestsum': '-run= --run= -skip= -failfast',
  cargo: '--exact --skip=',
  'mvn mvnw': '-Dtest=',
  'gradle gradlew': '--tests= --fail-fast',
  'deno dotnet phpunit swift': '--filter= --fail-fast',
  rspec: '-e= --example= --fail-fast',
})
const choosesPackage = /^(--(workspace|filter|package|lib|test|bin|doc)|-F|-pl)(=|$)/
const cosmetic = /^(NO_COLOR|FORCE_COLOR|TERM|COLUMNS|PYTHONUNBUFFERED|RUST_BACKTRACE)=/
const printers = wordSet('cat tail head grep egrep rg wc cut sort uniq tr sed awk jq tee pwd ls')

const scratchPath = /^(\/dev\/null|\/tmp\/|\/var\/tmp\/|\$TMPDIR)/

/** What a command of the model's has to do with checks. One that cannot be read has nothing to do with them. */
export async function readCheckCommand(text: string, cwd: string): Promise<CheckCommand> {
  const read = await readCommand(text).catch(() => null)
  const steps = read ? stepsOf(read, cwd) : []
  const parts = read?.parts ?? []
  const checks = new Map<string, CheckCommand['checks'][number]>()
  const exported = new Map<string, Word>()
  let activated: string | undefined
  let [checked, others, hidesExit] = [false, false, false]

  for (const step of steps) {
    const { program, words, folder, after } = step
    const usual = usualCheck(textsOf(words))
    if (checked ? after !== '&&' : usual && after === '||') hidesExit = true
    if (usual) {
      const check = plainForm(step, [...exported.values()], activated)
      if (check) checks.set(`${check.cwd}\0${check.command}`, check)
      checked = true
      others ||= fixes(step)
    } else if (program === 'export') {
      for (const word of words.filter(isAssignment).slice(0, 32)) exported.set(word.text.replace(/=.*/s, ''), word)
    } else if (/^(source|\.)$/.test(words[0]?.text ?? '') && words[1]?.text.endsWith('/activate')) {
      if (folder !== null && words[1].literal) activated = resolve(folder, words[1].text)
    } else {
      others ||= !doesNothing(step) && !onlyPrints(step)
      // The exit code of `echo $(npm test)` is echo's.
      hidesExit ||= [...words, ...step.variables].some(runsCommand)
    }
  }
  const background = checked && parts.some((part) => part.background)
  return {
    checks: [...checks.values()],
    onlyChecks: checked && !others && outputsOf(parts).every((path) => scratchPath.test(path)),
    onlyLooks: read !== null && onlyLooks(read),
    hidesExit: checked && (hidesExit || background || parts.some((part) => part.negated)),
    background,
    installs: steps.some(installs),
  }
}

function onlyPrints({ program, words }: Step): boolean {
  const rest = textsOf(words.slice(1))
  if (program === 'tee') return rest.every((word) => word.startsWith('-') || scratchPath.test(word))
  return printers.has(program) && !(program === 'sed' && rest.some((word) => /^-\w*i|^--in-place/.test(word)))
}

function plainForm(step: Step, exported: Word[], activated?: string): CheckCommand['checks'][number] | null {
  const words = wholeRun(step)
  const usual = usualCheck(textsOf(words))
  const variables = [...exported, ...step.variables].filter(({ text }) => !cosmetic.test(text))
  const written = [...variables, ...step.runner, ...words].map(writeWord)
  if (!usual || step.folder === null || written.includes(null)) return null
  const activate = activated ? [relative(step.folder, activated)] : []
  const picks = step.program === 'cargo' ? /^(-p|--(package|lib|test|bin|doc))(=|$)/ : choosesPackage
  return {
    command: (activated ? `source ${quoteWords(activate)} && ` : '') + written.join(' '),
    words: [...activate, ...textsOf([...step.runner, ...words])],
    cwd: step.folder,
    kind: usual.kind,
    narrow:
      usual.operands.some((operand) => !/^\.(\/(\.\.\.)?)?$/.test(operand)) ||
      words.some(({ text }) => picks.test(text) || (step.program === 'npm' && text === '-w')),
  }
}

/** The step's words without those that make it run only some tests, run for ever, or rewrite files. */
function wholeRun({ program, words }: Step): Word[] {
  const dropped = partial.get(program)
  const kept: Word[] = []
  for (let index = 0, word = words[0]; word; word = words[++index]) {
    const { text } = word
    const [option = ''] = text.split('=', 1)
    if (dropped?.has(`${option}=`)) index += option === text ? 1 : 0
    else if (dropped?.has(option)) index += /^\d+$/.test(words[index + 1]?.text ?? '') ? 1 : 0
    else if (program === 'vitest' && /^(watch|dev)$/.test(text)) kept.push({ ...word, text: 'run' })
    else if (/^py\.?test$/.test(program) && text !== '-f')
      kept.push({ ...word, text: text.replace(/(?<=\.py)::.*|(?<=^-[qvs]*)x(?=[qvs]*$)/, '') })
    else if (!isWatchWord(program, text) && !isFixWord(program, text)) kept.push(word)
  }
  const usual = usualCheck(textsOf(kept))
  // What Cargo is given without an option is part of a test's name.
  const isName = ({ text }: Word, at: number): boolean =>
    usual?.tool === 'cargo test' &&
    usual.operands.includes(text) &&
    !/^--(test|bin|exclude)$/.test(kept[at - 1]?.text ?? '')
  const rest = kept.filter((word, at) => at < 2 || !isName(word, at))
  return rest.at(-1)?.text === '--' ? rest.slice(0, -1) : rest
}

/** The command as it is written and, if it is only programs joined by `&&`, in a form that all its spellings share. */
export async function spellingsOf(command: string, cwd: string): Promise<string[]> {
  const real = (folder: string): Promise<string> => realPathOf(folder).catch(() => folder)
  const text = withoutMerge(command)
  const written = JSON.stringify([await real(cwd), text])
  if (!isChain(text)) return [written]
  const all = await readSteps(text, cwd).catch(() => [])
  const steps = all.filter((step) => step.program !== 'cd' || step === all.at(-1))
  const keys: unknown[] = []
  for (const { folder, written: words, after } of steps) {
    if (folder === null || (keys.length > 0 && after !== '&&')) return [written]
    const line = words.map(({ text: word, literal }) => (literal ? quoteWords([word]) : word)).join(' ')
    const script = line.replace(/^(npm|pnpm|yarn) (run(-script)? )?/, '$1 ').replace(/^(p?npm) t(?= |$)/, '$1 test')
    keys.push([await real(folder), script])
  }
  return keys.length === 0 ? [written] : [written, JSON.stringify(keys)]
}

/** For a command that the user set. */
export async function kindOfCheck(command: string): Promise<CheckKind> {
  const steps = await readSteps(command, '/').catch(() => [])
  // `true` does not pretend to test anything.
  if (steps.length > 0 && steps.every(doesNothing)) return 'build'
  const doing = steps.filter((step) => !doesNothing(step) && !installs(step) && step.after !== '|')
  return mainKind(doing.map((step) => kindOf(step) ?? 'test')) ?? 'test'
}
