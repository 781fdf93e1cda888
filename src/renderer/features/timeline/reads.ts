import type { BodyOf, Item } from '../../../shared/items.ts'

/** A step that only looked at something. */
export interface Read {
  action: BodyOf<'exploration'>['action'] | 'list'
  /** Null where a command's words do not say it plainly. */
  subject: string | null
}

const programs = new Map<string, Read['action']>([
  ...['cat', 'head', 'tail', 'nl', 'wc', 'sed'].map((name) => [name, 'read'] as const),
  ...['rg', 'grep'].map((name) => [name, 'search'] as const),
  ...['ls', 'find', 'pwd'].map((name) => [name, 'list'] as const),
])

/** Words and quotes in which the shell expands and redirects nothing, and the operators between commands. */
const TOKEN = /(?:[^\s'"\\|&;<>()`$#]|'[^']*'|"(?:[^"\\`$]|\\[^`$])*")+|&&|[|;]|\S|\n/g
const JOINTS = new Set(['&&', '|', ';'])
const LONGEST_COMMAND = 2000

const unquoted = (word: string) => word.replaceAll(/'([^']*)'|"([^"]*)"/g, '$1$2')

function onlyReads([program, ...words]: string[]): boolean {
  if (program === 'sed')
    return (
      words[0] === '-n' && /^[\d,$]+p$/.test(words[1] ?? '') && !words.slice(2).some((word) => word.startsWith('-'))
    )
  if (program === 'find') return !words.some((word) => /^-(?:exec|ok|delete|fls|fprint)/.test(word))
  if (program === 'tail') return !words.some((word) => /^-\w*f|^--f/i.test(word))
  return programs.has(program ?? '') && !words.some((word) => /^--(?:pre|hostname-bin)\b/.test(word))
}

/** This decides only how a command is drawn. What it may do is the gate's to decide. */
export function readOfCommand(command: string): Read | null {
  if (command.length > LONGEST_COMMAND) return null
  const parts: string[][] = [[]]
  for (const [token] of command.trim().replaceAll(' 2>/dev/null', '').matchAll(TOKEN)) {
    if (JOINTS.has(token)) parts.push([])
    else if (/^[\n'"\\&<>()`$#]$/.test(token)) return null
    else parts.at(-1)?.push(unquoted(token))
  }
  const [program = '', ...words] = parts[0] ?? []
  const action = programs.get(program)
  if (!action || !parts.every(onlyReads)) return null
  if (action !== 'search') return { action, subject: words.at(-1) ?? null }
  if (words.includes('--files')) return { action: 'list', subject: null }
  // Any other option may take a value, which would pass for the pattern.
  const pattern = words.find((word) => !/^-[nirRlwFES]+$/.test(word))
  return { action, subject: pattern && !pattern.startsWith('-') ? pattern : null }
}

/** rg and grep exit with 1 when nothing matches, which is an answer and no failure. */
export const foundNothing = ({
  command,
  exitCode,
  output,
}: Pick<BodyOf<'command_execution'>, 'command' | 'exitCode' | 'output'>) =>
  exitCode === 1 && output === '' && readOfCommand(command)?.action === 'search'

function classify({ body, status }: Item): Read | null {
  const noMatch = body.type === 'command_execution' && foundNothing(body)
  if ((status === 'failed' && !noMatch) || status === 'interrupted') return null
  if (body.type === 'exploration') return body
  if (body.type !== 'command_execution' || !body.sandboxed || body.askedBy === 'warrant') return null
  const wentWell = status === 'in_progress' || ((body.exitCode === 0 || noMatch) && !body.check && !body.obstacle)
  return wentWell ? readOfCommand(body.command) : null
}

const known = new WeakMap<Item, Read | null>()

/** Null for whatever changed something, failed or left the sandbox: that must stay in sight. */
export function readOf(item: Item): Read | null {
  if (!known.has(item)) known.set(item, classify(item))
  return known.get(item) ?? null
}
