import { looksSecret } from '../system/environment.ts'
import type { Table } from './table.ts'

/** With USE_OAUTH=true taken for a secret, every "true" in the server's results would be blotted out. */
const PLAIN = /^(true|false|yes|no|on|off|none|null|auto|basic|bearer|oauth2?|token|\d{0,5})$/i

export const isSecret = (name: string, value: string): boolean =>
  looksSecret(name.replaceAll('-', '_'), value) && !PLAIN.test(value)

/** Such as the key after `--api-key`, or in an address's query. */
export function secretsInLine({ args = [], url = '' }: Table): string[] {
  const flags = args.map((arg, index) => {
    const [, name = args[index - 1]?.match(/^--[\w-]+$/)?.[0] ?? '', value = arg] = /^([\w-]+)=(.*)$/.exec(arg) ?? []
    return [name, value.startsWith('-') ? '' : value] as const
  })
  return [...flags, ...(URL.parse(url)?.searchParams ?? [])].flatMap(([name, value]) =>
    isSecret(name, value) ? [value] : [],
  )
}
