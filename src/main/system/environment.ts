export type Environment = Readonly<Record<string, string | undefined>>

/**
 * On Windows a name's case does not count, but it does in a copy of `process.env`. This finds a name in any case, and
 * spells `Path` as `PATH`, so that the next copy has it too, and only once.
 */
export function asSystemReads(env: Environment, platform = process.platform): Environment {
  if (platform !== 'win32') return env
  const entries = Object.entries(env).map(([name, value]) => [/^path$/i.test(name) ? 'PATH' : name, value] as const)
  const inAnyCase = new Map(entries.map(([name, value]) => [name.toUpperCase(), value]))
  return new Proxy(Object.fromEntries(entries), { get: (_env, name) => inAnyCase.get(String(name).toUpperCase()) })
}

const SECRET_NAME =
  /TOKEN(?!IZER)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|MNEMONIC|(KEYS?|AUTH|AUTHORIZATION)(_|\d|$)|(^|_)(PASS|PWD?|PAT|DSN|JWT|SESSION|BEARER|CREDS?|SALT)(_|$)|GOOGLE_API|CONNECTION_STRING|^GIT_CONFIG_/i
const SECRET_VALUE =
  /:\/\/[^/\s@]+@|-----BEGIN [A-Z ]*PRIVATE|\b(password|pwd|token|api_?key)=|^(sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|hf_|AKIA|AIza|eyJ)[\w.-]{16,}/i

export function looksSecret(name: string, value: string): boolean {
  return SECRET_NAME.test(name) || SECRET_VALUE.test(value)
}
