import { parseEnv } from 'node:util'
import { looksSecret } from '../system/environment.ts'
import { hasPlaceholder } from './placeholders.ts'
import type { SourceKind } from './sources.ts'

/** A secret as a file spells it. It is never more than a line, so that hiding it changes no line's number. */
export interface Found {
  name: string
  value: string
  /** What stands around it, where it is all of a variable's value. */
  quote: string
}

const SHORTEST = 6
export const KEY_NAME = 'PRIVATE_KEY'

const WORD =
  /^([A-Z]?[a-z]{0,11}|[A-Z]{0,11}|[\d.]{0,9} ?([a-z]{0,2}|(sec|second|min|minute|hour|day|week|month|year)s?))$/
const UNFILLED = /^(\$\{.*\}|\$\(.*|<.*>|\{\{.*\}\}|your[-_ ].*|change[-_ ]?me|(.)\2*)$/i
const REFERENCE = /^\$[A-Z_][A-Z\d_]*$/
const PASSWORD = /(PASS(WORD|WD|PHRASE|CODE)?|PWD|SECRET|(^|_)PIN)$/i
/** As a password, this is more than a short word. */
const NO_WORD = /^\d{8,}$|[^\W\d_aeiouy]{5}|^(?!development$|production$|postgresql$)[a-z]{10,}$/i
/** As in `client_credentials`, `text-embedding-3-small` and `redis-primary:6379`. */
const LABEL = /^[A-Za-z][a-z]{0,11}([-_]([A-Za-z][a-z]{0,11}|v?\d{1,2}))+(:\d{2,5})?$/
/** Under these names even a label is a secret. `AUTH_STRATEGY`, `TOKEN_HEADER` and `CACHE_KEY` are not among them. */
const SURELY_SECRET =
  /(PASS|PWD?(_|$)|SECRET|TOKEN|(?<!(CACHE|PARTITION|SORT|ROUTING)_)KEY|SALT|CRED|MNEMONIC)(?!.*HEADER$)|(AUTH|SESSION|JWT|BEARER|PAT|PIN)$/i
/** `PASSWORD_DB` is a password, though it ends like a setting. */
const CREDENTIAL_NAME = /(PASS(WORD)?|PWD|SECRET|TOKEN|KEY)(_(DB|DATABASE|USER|EMAIL))?$/i
const PATH = /^(\.\.?|~|\$\{?[A-Z_]+\}?)\/|^[A-Z]:\\|^\/[a-z\d_./ -]*$|^[\w./-]+\.(pem|key|json|crt|p8|p12|txt|db)$/
const ADDRESS = /^[a-z][\w+.:-]*:\/\/|^([a-z\d._+-]+@)?([a-z\d-]+\.)+[a-z]{2,9}(:\d+)?$/
/** `TOKEN_TYPE` and `AUTH_DOMAIN` only sound secret. */
const SETTING =
  /(^|_)(MODEL(_ID)?|DEPLOYMENT|DB|DATABASE|SLUG|DATE|TAG|QUEUE|TOPIC|ZONE|NAME|BUCKET|REGION|VERSION|HOST|DOMAIN|DIR|PATH|FILE|TYPE|MODE|DRIVER|PROVIDER|ALGORITHM|PREFIX|TTL|USER|USERNAME|EMAIL|ISSUER|AUDIENCE|SCOPES?|IMAGE|BRANCH|OPTIONS|FLAGS)$/i

const PRIVATE_KEY = /-----BEGIN [A-Z\d ]*PRIVATE KEY(?: BLOCK)?-----((?:(?!-----)[^]){0,20000})/g
const LOGIN = /:\/\/([^:/@\s]*)(?::(?!\d+\/)([^\s,]{1,500}))?@/g
/** As in `root:password@tcp(db)/shop`. */
const BARE_LOGIN = /^(?!mailto:)[\w.-]+:(?!\/\/)(\S+)@(?!sha256:)/
/** As in `admin:password`. */
const USER_AND_PASSWORD = /^[\w.@-]+:([^\s:]+)$/
/** In a query, a connection string or JSON. */
const PAIR = /(?<![\w-])([\w-]+)(?:=([^;&\s"']+)|": *"([^"]+)")/g
/** A line as a shell reads it, which keeps `#` and `\"` in a value. It may be commented out. */
const ASSIGNMENT = /^[# \t]*(?:export +)?([\w.-]+) *[=:] *(?:"((?:\\.|[^"\\\n])*)"|'([^'\n]*)'|([^\s"'`]\S*))/gm
const UNQUOTED_WORDS = /^[ \t]*(?:export +)?[\w.-]+ *= *[^\s"'`]+ .*/gm
const CREDENTIAL =
  /(token|password|secret|_auth|authident|private_key_id)["']? *[=:] *["']?([^\s"']+)|(authorization): *(\w+) +([^\s"']+)/gi

/** Made by a machine: digits among letters, or case that changes all the time. */
export const looksRandom = (text: string): boolean =>
  (/\d/.test(text) && /[a-z]/i.test(text)) || (text.match(/[a-z][A-Z]/g)?.length ?? 0) > text.length / 6

const isToken = (text: string): boolean => /^[\w+/=.:|~-]{16,}$/.test(text) && looksRandom(text)

/** `my@pass.word` only looks like one. */
const isAddress = (name: string, value: string): boolean =>
  ADDRESS.test(value) && (value.includes('://') || !(PASSWORD.test(name) || CREDENTIAL_NAME.test(name)))

function isSecret(name: string, value: string): boolean {
  if (PATH.test(value) || isAddress(name, value)) return false
  const isSetting = SETTING.test(name) ? !CREDENTIAL_NAME.test(name) : LABEL.test(value) && !SURELY_SECRET.test(name)
  if (isSetting) return looksSecret('', value)
  return looksSecret(name.replaceAll(/[.-]/g, '_'), value) || PASSWORD.test(name) || isToken(value)
}

const part = (name: string, value = ''): Found => ({ name, value, quote: '' })

function keyLines(text: string): Found[] {
  return [...text.matchAll(PRIVATE_KEY)].flatMap(([, body = '']) => {
    const lines = body
      .replaceAll(/\\+[rn]/g, '\n')
      .replaceAll(/^\s*[\w-]+: .*/gm, '')
      .match(/[A-Za-z\d+/]{8,}={0,2}/g)
    return lines && lines[0].length >= 32 ? lines.map((line) => part(KEY_NAME, line)) : []
  })
}

function logins(name: string, text: string): Found[] {
  return [...text.matchAll(LOGIN)].flatMap(([, user = '', password]) => [
    ...(isToken(user) ? [part(`${name}_TOKEN`, user)] : []),
    ...(password === 'x-oauth-basic' ? [] : [part(`${name}_PASSWORD`, password)]),
  ])
}

function inVariable({ name, value, quote }: Found): Found[] {
  if (value.length < SHORTEST || value.includes('PRIVATE KEY')) return []
  const pairs = [...value.matchAll(PAIR)].flatMap(([, key = '', bare, quoted = '']) =>
    isSecret(key, bare ?? quoted) ? [part(`${name}_${key}`, bare ?? quoted)] : [],
  )
  const parts = [...logins(name, value), part(`${name}_PASSWORD`, BARE_LOGIN.exec(value)?.[1]), ...pairs]
  // The rest of an address stays, but a webhook has its secret in the path.
  if (isAddress(name, value)) {
    const steps = value.split('?', 1).join().split('/').slice(3)
    const secret = steps.filter((step) => /[a-z\d]{12}/i.test(step) && isToken(step))
    return [...parts, ...secret.map((step) => part(name, step))]
  }
  if (!isSecret(name, value)) return parts
  if (!value.includes('\n'))
    return [{ name, value, quote }, ...parts, part(`${name}_PASSWORD`, USER_AND_PASSWORD.exec(value)?.[1])]
  return [...value.split('\n').map((line) => part(name, line.trim())), ...parts]
}

function variables(text: string): Found[] {
  // The parser keeps only the last value of a name, and not how it was written.
  const written = [...text.matchAll(ASSIGNMENT)].map(([whole, name = '', double, single, bare]) => {
    return { name, value: double ?? single ?? bare ?? '', quote: bare ? '' : whole.slice(-1) }
  })
  const unescaped = written.flatMap((found) =>
    found.quote === '"' ? [part(found.name, found.value.replaceAll(/\\(["\\$`])/g, '$1'))] : [],
  )
  const entries = [text, ...(text.match(UNQUOTED_WORDS) ?? [])].flatMap((each) => Object.entries(parseEnv(each)))
  const parsed = entries.map(([name, value]) => part(name.replace(/^[^]*\s/, ''), value))
  return [...written, ...parsed, ...unescaped].flatMap(inVariable)
}

function credentials(text: string): Found[] {
  return [...text.matchAll(CREDENTIAL)].flatMap(([, key, value, header = '', scheme = '', token = '']) => {
    if (key) return [part(key, value)]
    const login = /^basic$/i.test(scheme) ? Buffer.from(token, 'base64').toString() : ''
    return [part(header, token), part('TOKEN', /^[ -~]*?:([ -~]+)$/.exec(login)?.[1])]
  })
}

const tokens = (text: string): Found[] =>
  credentials(text).filter(({ value }) => isToken(value) && !ADDRESS.test(value))

const readers: Record<SourceKind, (text: string) => Found[]> = {
  env: variables,
  settings: (text) => [...logins('URL', text), ...credentials(text)],
  // Rails's `master.key` is one word.
  key: (text) => (isToken(text.trim()) ? [part(KEY_NAME, text.trim())] : tokens(text)),
  other: tokens,
}

function isOrdinary({ name, value }: Found): boolean {
  if (value.length < SHORTEST || UNFILLED.test(value) || REFERENCE.test(value) || hasPlaceholder(value)) return true
  return WORD.test(value) && !(PASSWORD.test(name) && NO_WORD.test(value))
}

/** The secrets in a file's text, each once. */
export function secretsIn(kind: SourceKind, text: string): Found[] {
  const all = [...keyLines(text), ...readers[kind](text)].filter((found) => !isOrdinary(found))
  return [...Map.groupBy(all, ({ value }) => value).values()].flatMap((same) => same.slice(0, 1))
}
