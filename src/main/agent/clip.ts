import { endOf, startOf } from '../system/text.ts'

const MARK = '\n[... cut ...]\n'

/** The text in at most `limit` bytes: whole, or its head and tail. */
export function clip(text: string, limit: number): string {
  const whole = text.toWellFormed()
  if (Buffer.byteLength(whole) <= limit) return whole
  const half = Math.max(1, Math.floor((limit - MARK.length) / 2))
  return `${startOf(whole, half)}${MARK}${endOf(whole, half)}`
}
