import { formatSize } from '../../shared/limits.ts'
import { formatDollars, type Usage } from '../../shared/models.ts'

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 })

export const formatCount = (count: number) => count.toLocaleString('en')
export const formatRoughly = (count: number) => compact.format(count)
export const counted = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`

/** A small size is exact, so that two which differ never read the same. */
export const formatBytes = (bytes: number) => (bytes < 10_000 ? counted(bytes, 'byte') : formatSize(bytes))

/** Only nothing is 0%, and only the whole is 100%. */
export function formatShare(part: number, whole: number): string {
  const percent = whole > 0 ? (100 * part) / whole : 0
  if (percent > 0 && percent < 1) return '<1%'
  return `${percent < 100 ? Math.min(99, Math.round(percent)) : Math.round(percent)}%`
}

export function costOf({ dollars, unpriced }: Usage): string {
  if (!unpriced) return formatDollars(dollars)
  return dollars > 0 ? `at least ${formatDollars(dollars)}` : 'cost unknown'
}
