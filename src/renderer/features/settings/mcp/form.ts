import { FieldRefusal } from '../../../../shared/errors.ts'
import type { McpSettings, McpTransport, McpValue } from '../../../../shared/mcp.ts'

const WORD = /(?:[^\s"']|"[^"]*"|'[^']*')+/g

/** Quotes hold a word together. No shell is involved, so `$`, `*` and `\` are themselves. Null while a quote is open. */
export function wordsOf(line: string): string[] | null {
  if (line.replace(WORD, '').trim() !== '') return null
  return (line.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'))
}

export function lineOf(words: string[]): string {
  return words.map((word) => (/^[^\s"']+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`)).join(' ')
}

type Token = Extract<McpTransport, { kind: 'http' }>['token']

/** A server as it is typed. It holds both kinds, so that changing the kind loses nothing. */
export interface Typed {
  name: string
  kind: McpTransport['kind']
  line: string
  cwd: string
  env: McpValue[]
  trustWritable: boolean
  url: string
  token: Token
  headers: McpValue[]
  required: boolean
  startup: string
  call: string
}

export type Problems = Partial<Record<keyof Typed, string>>

export function typedOf(settings: McpSettings | null): Typed {
  const stdio = settings?.transport.kind === 'stdio' ? settings.transport : null
  const http = settings?.transport.kind === 'http' ? settings.transport : null
  return {
    name: settings?.name ?? '',
    kind: http ? 'http' : 'stdio',
    line: stdio ? lineOf([stdio.command, ...stdio.args]) : '',
    cwd: stdio?.cwd ?? '',
    env: stdio?.env ?? [],
    trustWritable: stdio?.trustWritable ?? false,
    url: http?.url ?? '',
    token: http?.token ?? null,
    headers: http?.headers ?? [],
    required: settings?.required ?? false,
    startup: String(settings?.startupTimeoutSec ?? ''),
    call: String(settings?.toolTimeoutSec ?? ''),
  }
}

function lineProblem(line: string): string | undefined {
  const words = wordsOf(line)
  if (!words) return 'A quote is not closed.'
  if (!words[0]) return 'Type the program that starts the server, with its arguments.'
  return /^\w+=/.test(words[0]) ? 'Start with the program, and add variables below.' : undefined
}

const isBlank = ({ name, value }: McpValue) => name.trim() === '' && !value

function valuesProblem(values: McpValue[]): string | undefined {
  const names = values.filter((value) => !isBlank(value)).map(({ name }) => name.trim())
  if (names.includes('')) return 'Each value needs a name.'
  const twice = names.find((name, index) => names.indexOf(name) < index)
  return twice && `${twice} is there twice. Remove one.`
}

function secondsProblem(text: string): string | undefined {
  if (text.trim() === '' || (Number(text) > 0 && Number(text) <= 86_400)) return undefined
  return 'Type a number of seconds, up to 86400.'
}

export function problemsOf(typed: Typed, takenNames: string[]): Problems {
  const problems: Problems = { startup: secondsProblem(typed.startup), call: secondsProblem(typed.call) }
  if (typed.name.trim() === '') problems.name = 'Give it a short name, such as docs.'
  if (takenNames.includes(typed.name.trim())) problems.name = 'Another server has this name.'
  if (typed.kind === 'stdio') return { ...problems, line: lineProblem(typed.line), env: valuesProblem(typed.env) }
  if (!/^https?:\/\/\S+$/i.test(typed.url.trim()))
    problems.url = 'Type an address that starts with https:// or http://.'
  if (typed.token?.value?.trim() === '') problems.token = 'Fill this in, or choose no token.'
  return { ...problems, headers: valuesProblem(typed.headers) }
}

/** The engine's refusal, if it concerns one field. */
export function refusedAt(error: unknown): Problems | null {
  if (!(error instanceof FieldRefusal)) return null
  return { [error.field === 'command' ? 'line' : error.field]: error.message }
}

const filled = (values: McpValue[]) =>
  values.filter((value) => !isBlank(value)).map((value) => ({ ...value, name: value.name.trim() }))

function transportOf({ kind, line, cwd, env, trustWritable, url, token, headers }: Typed): McpTransport {
  if (kind === 'http') return { kind, url: url.trim(), token, headers: filled(headers) }
  const [command = '', ...args] = wordsOf(line) ?? []
  const passed = filled(env).map((value) => (value.from === 'environment' ? { ...value, value: value.name } : value))
  return { kind, command, args, cwd: cwd.trim() || null, env: passed, trustWritable }
}

export function settingsOf(typed: Typed): McpSettings {
  return {
    name: typed.name.trim(),
    transport: transportOf(typed),
    required: typed.required,
    startupTimeoutSec: Number(typed.startup) || null,
    toolTimeoutSec: Number(typed.call) || null,
  }
}
