import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { CheckKind } from '../../../shared/evidence.ts'
import { readOptions, valuesOf } from '../../access/shell/options.ts'
import { programName, readWord, textsOf, wordSet, type Word } from '../../access/shell/words.ts'
import { kindOf, spelling, tellingOf, unwrapped } from './invocation.ts'
import { readScript, type Command } from './script.ts'

/** One program that a script runs. */
export interface Step {
  /** Its variables, words and input. */
  name: string[]
  /** As `cd` reached it. Null when only running the script would tell. */
  folder: string | null
  kind: CheckKind | null
  /** `setup` only prepares the shell, and `output` only prints. `rewrite` is asked to change files. */
  role: 'setup' | 'output' | 'rewrite' | 'program'
  /** Why the script could end with 0 though this step failed or never ran. */
  masked: string | null
}

interface Shell {
  folder: string | null
  variables: string[]
  pipefail: boolean
  /** An earlier command may end the script, or change what a name runs. */
  derailed: string | null
  depth: number
}

const derailing = wordSet('exit exec return logout trap function alias eval enable hash builtin coproc kill')
const printing = wordSet('echo true :')
const filters = wordSet('cat tee tail head grep wc cut')
const shells = wordSet('bash sh zsh dash')
const rewriting = /^(--fix|--write|-u|--update\S*)$|:(fix|write|update)$/
const deepestShell = 4

/** Every program of a script, in order. Null if it cannot be read. */
export function stepsOf(source: string, cwd: string): Step[] | null {
  const list = readScript(source)
  return list && walk(list, { folder: cwd, variables: [], pipefail: false, derailed: null, depth: 0 }, null, true)
}

/** `certain`: the list has run whenever a later step counts. */
function walk(list: Command[], shell: Shell, inherited: string | null, certain: boolean): Step[] {
  const masks = masksOf(list)
  let negated = false
  return list.flatMap((command, index) => {
    const before = list[index - 1]?.next ?? ';'
    const { mask = null, background = false } = masks[index] ?? {}
    negated = command.negated || (before === '|' && negated)
    const piped = command.next === '|' && !shell.pipefail
    const own = negated ? 'Its exit code is inverted by `!`.' : piped ? 'A pipe hides its exit code.' : mask
    const forked = before === '|' || command.next === '|' || command.next === '&'
    const runs = certain && !background && (!own || before === ';' || before === '&')
    const { folder } = shell
    const steps = visit(command, forked ? { ...shell } : shell, inherited ?? own, runs)
    // Nothing stops the script when this `cd` fails, and the rest then runs where it is.
    if (own && shell.folder !== folder && !existsSync(shell.folder ?? '')) shell.folder = null
    return before === '|' ? steps.map(asFilter) : steps
  })
}

/** What a check is piped into writes its output, and nothing else. */
const asFilter = (step: Step): Step => (filters.has(step.name[0] ?? '') ? { ...step, role: 'output' } : step)

/** For each command, why the operators around its pipeline hide its exit code. */
function masksOf(list: Command[]): { mask: string | null; background: boolean }[] {
  let mask: string | null = null
  let background = false
  const fromLater = list.toReversed().map(({ next }, fromEnd) => {
    if (next === '&' || next === ';') background = next === '&'
    if (background) mask = 'It runs in the background, so its exit code is lost.'
    else if (next === '||') mask = 'The `||` after it hides its exit code.'
    else if (next === ';' && fromEnd > 0) mask = "The exit code is a later command's."
    return { mask, background }
  })
  let skipped = false
  return fromLater.reverse().map((later, index) => {
    const before = list[index - 1]?.next
    if (before !== '|') skipped = before === '||'
    return skipped && !later.mask ? { ...later, mask: 'It runs only if the command before `||` fails.' } : later
  })
}

function visit(
  { words: sources, redirects, group }: Command,
  shell: Shell,
  masked: string | null,
  certain: boolean,
): Step[] {
  const writes = redirects.some((text) => /^[\d&]*>(?!&[\d-]|>?\/dev\/null$)/.test(text))
  const redirected = (steps: Step[]): Step[] =>
    steps.map((step) => (writes && step.role === 'output' ? { ...step, role: 'program' } : step))
  if (group?.kind === 'control') return walk(group.body, shell, 'It is inside a condition or a loop.', false)
  if (group?.kind === 'subshell') return redirected(walk(group.body, { ...shell }, masked, true))
  if (group) return redirected(walk(group.body, shell, masked, certain && !masked))

  const { variables, words } = unwrapped(sources.map(readWord))
  const texts = textsOf(words)
  const inner = shell.depth < deepestShell ? innerScript(words) : null
  if (inner) {
    const child = {
      ...shell,
      variables: [...shell.variables, ...variables],
      pipefail: inner.pipefail,
      depth: shell.depth + 1,
    }
    return redirected(walk(inner.list, child, masked, true))
  }
  const input = redirects.filter((text) => /^\d*<(?!\/dev\/null$)/.test(text))
  const step = {
    name: [...shell.variables, ...variables, ...spelling(texts), ...input],
    folder: shell.folder,
    kind: kindOf(words),
    masked: masked ?? shell.derailed,
  }
  const substitutes = [...sources, ...redirects].some((text) => /[$<>]\(|`/.test(text))
  // Behind a wrapper, a builtin may not be one.
  const prepares = prepare(shell, words, variables, certain && words.length === sources.length)
  if (texts.some((text) => rewriting.test(text)) && step.kind) return [{ ...step, role: 'rewrite' }]
  if (writes || substitutes) return [{ ...step, role: 'program' }]
  return [{ ...step, role: prepares ? 'setup' : printing.has(texts[0] ?? '') ? 'output' : 'program' }]
}

function innerScript([first, ...rest]: Word[]): { list: Command[]; pipefail: boolean } | null {
  if (!shells.has(programName(first?.text))) return null
  const given = readOptions(rest, '-o', 'leading')
  const [script] = given.operands
  const ordinary = [...given.options.keys()].every((option) => /^-[celuxo]$|^--(login|norc|noprofile)$/.test(option))
  const settings = textsOf(valuesOf(given, '-o'))
  if (!ordinary || !given.options.has('-c') || !script?.literal || settings.includes('noexec')) return null
  const list = readScript(script.text)
  return list && { list, pipefail: settings.includes('pipefail') }
}

/** Applies a builtin to the shell. True if that is all that the command does. */
function prepare(shell: Shell, words: Word[], variables: string[], certain: boolean): boolean {
  const [name = '', ...rest] = textsOf(words)
  const stops = name === 'set' && rest.some((text) => /^-[a-z]*[nt]|^(noexec|onecmd)$/.test(text))
  if (derailing.has(name) || stops || /^[$`][^/]*$/.test(name))
    shell.derailed = `An earlier \`${name}\` may keep it from running, or from being heard.`
  else if (name === 'cd' || name === 'pushd' || name === 'popd')
    shell.folder = certain ? folderAfter(shell.folder, words) : null
  else if (name === 'set') {
    const at = rest.lastIndexOf('pipefail')
    if (at >= 0) shell.pipefail = /^-\w*o$/.test(rest[at - 1] ?? '') && (certain || shell.pipefail)
  } else if (name === '' || name === 'export')
    shell.variables = [...shell.variables, ...variables, ...tellingOf(rest)].slice(-64)
  else return false
  return !shell.derailed
}

function folderAfter(folder: string | null, [, target, extra]: Word[]): string | null {
  if (!target?.literal || extra || /^[-+]/.test(target.text)) return null
  if (folder === null) return target.text.startsWith('/') ? resolve(target.text) : null
  return resolve(folder, target.text)
}
