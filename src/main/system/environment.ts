export type Environment = Readonly<Record<string, string | undefined>>

const SECRET_NAME =
  /TOKEN(?!IZER)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|MNEMONIC|(KEYS?|AUTH|AUTHORIZATION)(_|\d|$)|(^|_)(PASS|PWD?|PAT|DSN|JWT|SESSION|BEARER|CREDS?|SALT)(_|$)|GOOGLE_API|CONNECTION_STRING|^GIT_CONFIG_/i
const SECRET_VALUE =
  /:\/\/[^/\s@]+@|-----BEGIN [A-Z ]*PRIVATE|\b(password|pwd|token|api_?key)=|^(sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|hf_|AKIA|AIza|eyJ)[\w.-]{16,}/i

export function looksSecret(name: string, value: string): boolean {
  return SECRET_NAME.test(name) || SECRET_VALUE.test(value)
}
