import { createHmac } from 'node:crypto'

/** One word to a shell, a regular expression, JSON, a URL and a `.env` alike, so that nothing has to escape it. */
export const PLACEHOLDER = /hidden_[A-Z\d_]{1,60}_[a-f][a-f\d]{7}/g

export const hasPlaceholder = (text: string): boolean => text.search(PLACEHOLDER) >= 0

export const placeholdersIn = (text: string): string[] => [...new Set(text.match(PLACEHOLDER))]

/** All but its tag. */
export const stemOf = (placeholder: string): string => placeholder.slice(0, -8)

/** The tag is keyed, so that a guess at the value cannot be checked against it. */
export function placeholderFor(key: Buffer, name: string, text: string): string {
  const digest = createHmac('sha256', key).update(text).digest()
  const tag = (10 + (digest.readUInt8(4) % 6)).toString(16) + digest.toString('hex').slice(0, 7)
  const word = name.toUpperCase().replaceAll(/[^A-Z\d]+/g, '_')
  return `hidden_${word.replace(/^_/, '').slice(-60) || 'VALUE'}_${tag}`
}

export const ABOUT_PLACEHOLDERS =
  'A word such as hidden_NAME_a1b2c3d4 is a placeholder for a secret value that you are not shown. The files hold the ' +
  'real value, so commands should read it from there; written back to a file that held the value, the placeholder ' +
  'becomes that value, and anywhere else it is only text.'
