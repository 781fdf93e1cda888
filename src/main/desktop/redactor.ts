import { existsSync } from 'node:fs'
import { readConfig } from '../config/config-file.ts'
import type { Keys } from '../config/keys.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { extrasOf } from '../config/request-extras.ts'
import { attempt } from '../system/attempt.ts'
import { looksSecret, type Environment } from '../system/environment.ts'

const MARK = '[removed]'
/** A shorter value, such as "true", would match ordinary words. */
const SHORTEST = 8

/** Each keeps its first group and loses the rest. */
const KEY_LIKE = [
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[^]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|$)/g,
  /\b((?:Bearer|Basic) )[\w.~+/=-]{8,}/gi,
  /(:\/\/)[^/\s@]{1,500}(?=@)/g,
  /((?:token|secret|passw(?:or)?d|key|credentials?|cookie|signature)\\?["']?\s?[=:]\s?\\?["']?)[^\s"'&,;\\]{6,}/gi,
  /\b()(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|hf_|gsk_|xai-|AKIA|AIza|eyJ)[\w.-]{16,}/g,
]

function secretsIn(value: unknown, names: string[], name = ''): string[] {
  if (typeof value === 'string')
    return name !== 'env_key' && (names.includes(name) || looksSecret(name, value)) ? [value] : []
  if (typeof value !== 'object' || value === null) return []
  return Object.entries(value).flatMap(([key, inner]) => secretsIn(inner, names, key))
}

/** Knows the keys that this process has seen, and takes them and their like out of text. */
export function createRedactor(warrantHome: WarrantHome, environment: () => Environment) {
  const known = new Set<string>()

  /** The same keys, which are learned as they pass. */
  const watching = (keys: Keys): Keys => ({
    ...keys,
    get(baseUrl) {
      const key = keys.get(baseUrl)
      if (key) known.add(key)
      return key
    },
    set(baseUrl, key) {
      known.add(key)
      keys.set(baseUrl, key)
    },
  })

  function redact(text: string): string {
    // The fault that is being logged may be in config.toml.
    const config = attempt(() => readConfig(warrantHome)) ?? {}
    const services = [...Object.values(config.model_providers ?? {}), config.search_service]
    const keyNames = services.flatMap((service) => service?.env_key ?? [])
    for (const table of Object.values(config.model_providers ?? {}))
      for (const secret of extrasOf(table, environment()).secrets) known.add(secret)
    // A folder's path is what makes a log useful, and PWD has a secret's name.
    const isPath = (value: string) => value.startsWith('/') && existsSync(value)
    for (const secret of secretsIn([config, environment()], keyNames)) if (!isPath(secret)) known.add(secret)
    const longestFirst = [...known].filter(({ length }) => length >= SHORTEST).toSorted((a, b) => b.length - a.length)
    const withoutKnown = longestFirst.reduce((left, secret) => left.replaceAll(secret, MARK), text)
    return KEY_LIKE.reduce((left, pattern) => left.replace(pattern, `$1${MARK}`), withoutKnown)
  }

  return { watching, redact }
}
