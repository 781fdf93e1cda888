// A tool's settings name the user's registry and versions, and beside them the credentials, which no command may see.
import { readFileSync, statSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import { parse as parseToml, stringify as stringifyToml } from 'smol-toml'
import { attempt } from '../../system/attempt.ts'
import { looksSecret } from '../../system/environment.ts'
import { textOf } from '../../system/text.ts'
import type { Settings } from './tool.ts'

const LARGEST = 1 << 20

/** Empty for what is missing, or is no ordinary file of settings. */
function read(file: string): string {
  const stats = attempt(() => statSync(file, { throwIfNoEntry: false }))
  return (stats?.isFile() && stats.size < LARGEST && attempt(() => textOf(readFileSync(file)))) || ''
}

const withoutComments = (xml: string): string => xml.replaceAll(/<!--[^]*?-->/g, '')

/** The folder that a setting names, in any of the formats. `key` is a pattern. */
export function settingIn(file: string, key: string, home: string): string | undefined {
  const line = new RegExp(`^[ \\t]*${key}[ \\t]*[=:][ \\t]*["']?([^"'\\n]+)|<${key}>([^<]+)<`, 'im')
  const [, inLine, inElement] = line.exec(withoutComments(read(file))) ?? []
  const folder = (inLine ?? inElement)?.trim().replace(/^(~|\$\{(HOME|user\.home|env\.HOME)\})/, () => home)
  return folder && isAbsolute(folder) ? folder : undefined
}

/** Some registries take a token as a part of the path. */
const TOKEN = /(?<=[^/]\/)[^/]*?(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}[^/]*/gi

/** A password can hold a slash or an @, and a path can hold an @ too. */
const LOGIN = /^:\/\/([^/:]*:(?!\d+(\/|$)).*|[^/]*)@/

/** The address stays, or the tool would ask the public registry for the user's private packages. */
const withoutLogins = (text: string): string =>
  text.replaceAll(/:\/\/((?![,|]\w+:\/\/)[^\s"'<])+/g, (address) =>
    address.replace(LOGIN, '://').replace(/\?.*/, '').replaceAll(TOKEN, 'hidden'),
  )

/** A setting's value as commands may see it, or undefined. Only a variable's name tells whether it is a secret. */
function shown(key: string, value: string, keeps: RegExp): string | undefined {
  const plain = withoutLogins(value)
  const name = /(?:^|[._])env\.(.+)/.exec(key)?.[1]?.replaceAll('.', '_') ?? ''
  return keeps.test(key) && !looksSecret(name, plain) && !/-D\S*(pass|token|secret|key)/i.test(plain)
    ? plain
    : undefined
}

/** `key=value` or `key value`, under `[sections]`. An indented line without a key goes on with the last value. */
function keptLines(text: string, keeps: RegExp): string {
  let [section, key] = ['', '']
  const lines = text.split('\n').flatMap((line) => {
    if (/^\s*([#;]|$)/.test(line)) return []
    const header = /^\s*\[(.+)\]\s*$/.exec(line)?.[1]
    if (header) return [`[${(section = header)}]`]
    if (!/^\s+(\w+:\/\/\S+|[^\s=]+)$/.test(line)) key = /^\s*"?([^\s="]*)/.exec(line)?.[1]?.replace(/\[\]$/, '') ?? ''
    return shown(section ? `${section}.${key}` : key, line.replace(/\s[#;].*/, ''), keeps) ?? []
  })
  return lines.map((line) => `${line}\n`).join('')
}

function pruned(value: unknown, key: string, keeps: RegExp): unknown {
  if (typeof value === 'string') return shown(key, value, keeps)
  if (typeof value !== 'object' || value === null || value instanceof Date)
    return shown(key, String(value), keeps) === undefined ? undefined : value
  const below = (name: string): string => (Array.isArray(value) ? key : key ? `${key}.${name}` : name)
  const kept = Object.entries(value)
    .map(([name, each]): [string, unknown] => [name, pruned(each, below(name), keeps)])
    .filter(([, each]) => each !== undefined)
  if (kept.length === 0) return undefined
  return Array.isArray(value) ? kept.map(([, each]) => each) : Object.fromEntries(kept)
}

function keptOfMaven(text: string, keeps: RegExp): string {
  // A server's configuration and a profile's properties can hold elements of any name.
  const body = withoutComments(text).replaceAll(
    /<(servers|proxies|properties)\b[^>/]*>[^]*?<\/\1\s*>|<\/?settings\b[^>]*>/g,
    '',
  )
  const kept = [...body.matchAll(/<(\w+)>[^]*?<\/\1>/g)].filter(([, name = '']) => keeps.test(name))
  return kept.length > 0 ? withoutLogins(`<settings>${kept.map(([whole]) => whole).join('\n')}</settings>\n`) : ''
}

async function keptOf(text: string, { format, keeps }: Settings): Promise<string> {
  if (format === 'lines') return keptLines(text, keeps)
  if (format === 'maven') return keptOfMaven(text, keeps)
  const yaml = format === 'yaml' && (await import('yaml'))
  const kept = pruned(yaml ? yaml.parse(text, { logLevel: 'error' }) : parseToml(text), '', keeps)
  if (kept === undefined) return ''
  return yaml ? yaml.stringify(kept) : stringifyToml(kept)
}

/** Empty if nothing is left, or if the tool could not read the file either. */
export async function withoutCredentials(settings: Settings): Promise<string> {
  const text = read(settings.file)
  return text && keptOf(text, settings).catch(() => '')
}
