import type { CheckKind } from '../../../shared/evidence.ts'
import { realPathOf } from '../../access/real-path.ts'
import { stepsOf, type Step } from './steps.ts'
import { checkPrograms, kindOfTask } from './usual.ts'

interface RecognizedCheck {
  /** The same for every run of the same words in the same real folder. */
  key: string
  kind: CheckKind
  /** The configured command that it is. */
  configured: string | null
}

export interface Recognized {
  checks: RecognizedCheck[]
  /** Why the exit code proves nothing about these checks. */
  masked: string | null
  /** The command holds nothing but checks, `cd` and `echo`. */
  alone: boolean
  /** A masked check was left out of `checks`. */
  partial: boolean
}

interface Configured {
  command: string
  cwd: string
}

type KeyedStep = Step & { key: string }
/** A check, and the steps that make it up. */
type Found = RecognizedCheck & { steps: KeyedStep[] }

const realOr = (folder: string): Promise<string> => realPathOf(folder).catch(() => folder)
const bare = ({ key, kind, configured }: Found): RecognizedCheck => ({ key, kind, configured })

/** The checks that a command runs. If `masked` is null and it ends with 0, each of them ran and passed. */
export async function recognizeChecks(
  command: string,
  cwd: string,
  configured: Configured[],
): Promise<Recognized | null> {
  const mentioned = configured.filter((each) => command.includes(firstName(each.command)))
  if (mentioned.length === 0 && !command.split(/[^\w.-]+/).some(namesProgram)) return null

  const steps = await keyedSteps(command, cwd)
  const found: Found[] = []
  const whole: RecognizedCheck[] = []
  for (const each of mentioned) {
    const own = await keyedSteps(each.command, each.cwd)
    const needed = own.filter(({ role }) => role !== 'setup')
    const [root, [only, another]] = [await realOr(each.cwd), needed]
    const check = {
      key: only && !another && !only.masked ? only.key : JSON.stringify([root, each.command.trim()]),
      kind: own.findLast(({ kind }) => kind)?.kind ?? guessKind(each.command),
      configured: each.command,
    }
    if (each.command.trim() === command.trim() && root === (await realOr(cwd))) whole.push(check)
    else for (const run of runsOf(needed, steps)) found.push({ ...check, steps: run })
  }
  for (const step of steps) {
    const { key, kind } = step
    const known = [...whole, ...found].some((check) => check.configured !== null && check.key === key)
    if (kind && !known) found.push({ key, kind, configured: null, steps: [step] })
  }
  if (found.length + whole.length === 0) return null

  const checking = new Set(found.flatMap((check) => check.steps))
  const isOther = (step: KeyedStep): boolean => !checking.has(step) && step.role !== 'setup' && step.role !== 'output'
  const lastWriter = steps.findLastIndex((step) => isOther(step) || step.role === 'rewrite')
  const followed = new Set(steps.slice(0, Math.max(lastWriter, 0)))
  const maskOf = ({ steps: own }: Found): string | null =>
    own.find(({ masked }) => masked)?.masked ??
    (own.every((step) => followed.has(step)) ? 'A later command could change the files after it.' : null)

  const counted = [...whole, ...found.filter((check) => !maskOf(check)).map(bare)]
  const alone = whole.length > 0 || !steps.some(isOther)
  if (counted.length > 0)
    return {
      checks: distinct(counted),
      masked: null,
      alone,
      partial: whole.length === 0 && counted.length < found.length,
    }
  return { checks: distinct(found.map(bare)), masked: found.map(maskOf).at(-1) ?? null, alone, partial: false }
}

const namesProgram = (word: string): boolean => checkPrograms.has(word.replace(/\.(exe|cmd|bat)$/, ''))

/** Text that every spelling of the command holds. */
function firstName(command: string): string {
  return (
    stepsOf(command, '/')
      ?.find(({ role }) => role !== 'setup')
      ?.name.find((word) => /^[\w./-]+$/.test(word) && command.includes(word)) ?? ''
  )
}

async function keyedSteps(command: string, cwd: string): Promise<KeyedStep[]> {
  const real = new Map<string, string>()
  const keyed: KeyedStep[] = []
  for (const step of stepsOf(command, cwd) ?? []) {
    const { folder, name } = step
    if (folder !== null && !real.has(folder)) real.set(folder, await realOr(folder))
    // Two folders that are both unknown are not thereby the same.
    const place = folder === null ? { cwd, after: command.slice(0, 1000) } : real.get(folder)
    keyed.push({ ...step, key: JSON.stringify([place, ...name]) })
  }
  return keyed
}

/** Where `steps` holds all of `needed` in a row. A command that hides exit codes of its own is only matched whole. */
function runsOf(needed: KeyedStep[], all: KeyedStep[]): KeyedStep[][] {
  if (needed.length === 0 || needed.some(({ masked }) => masked)) return []
  const steps = all.filter(({ role }) => role !== 'setup')
  return steps.flatMap((_, start) =>
    needed.every(({ key }, index) => steps[start + index]?.key === key)
      ? [steps.slice(start, start + needed.length)]
      : [],
  )
}

function guessKind(command: string): CheckKind {
  return (
    command
      .split(/[^a-z]+/)
      .map(kindOfTask)
      .findLast((kind) => kind !== null) ?? 'test'
  )
}

function distinct(checks: RecognizedCheck[]): RecognizedCheck[] {
  return [...new Map(checks.map((check) => [`${check.key} ${check.configured}`, check])).values()]
}

/** The real folder in which a check ran, or null if its command does not say. */
export function folderOf(key: string): string | null {
  const [folder]: unknown[] = JSON.parse(key)
  return typeof folder === 'string' ? folder : null
}
