/** How a file that may hold secrets is read. `other` is one whose name does not tell. */
export type SourceKind = 'env' | 'settings' | 'key' | 'other'

const ENV = /^\.(flask)?env(rc)?($|[^a-z])|\.env($|[.~])|^env\.|^\.dev\.vars/i
const CODE =
  /\.([cm]?[jt]sx?|py[ci]?|rb|go|rs|php|java|kt|[ch]|cpp|cs|exs?|mdx?|html|json|map|log)$|^env\.(ya?ml|toml)$/i
const TEMPLATE = /[._-](example|sample|template|tmpl|tpl|dist|defaults|schema)($|[._-])|^(example|sample|template)\./i
const SETTINGS = /(^|\/)(\.(npmrc|yarnrc\.yml|pypirc|git-credentials)|[^/]*\.git\/(.+\/)?config)$/
const MAY_BE_KEY = /^[^.]+$|\.(json|txt|asc|crt|cer|bak|old|orig|ovpn)$/i
const SOUNDS_LIKE_KEY = /key|priv|secret|cert|rsa|dsa|ed25519|ssh|jwt|tls|pem|pk8/i
const KEY = /\.(pem|key|p8)$|^id_(rsa|dsa|ecdsa|ed25519)[^.]*$|(key|credential|secret|account).*\.json$/i

/** By name alone. `.env.example` and its like are there to be read. */
export function kindOf(path: string): SourceKind | null {
  const file = path.replaceAll('\\', '/')
  const name = file.slice(file.lastIndexOf('/') + 1)
  if (ENV.test(name) && !CODE.test(name)) return TEMPLATE.test(name) ? null : 'env'
  if (KEY.test(name)) return 'key'
  return SETTINGS.test(file) ? 'settings' : null
}

/** Keys also go by names such as `deploy`, `jwt.rsa` and `shop-4f2a.json`, so only the content of such a file tells. */
export const mayBeKey = (name: string): boolean =>
  MAY_BE_KEY.test(name) || (SOUNDS_LIKE_KEY.test(name) && !CODE.test(name))
