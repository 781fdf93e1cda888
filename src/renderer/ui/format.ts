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

const MINUTE = 60_000
const HOUR = 60 * MINUTE
const DAY = 24 * HOUR

const WEEKDAY = new Intl.DateTimeFormat('en', { weekday: 'short' })
const DATE = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric' })

export function formatDuration(ms: number): string {
  if (ms < 100) return `${Math.round(ms)} ms`
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))} s`
  if (ms < MINUTE) return `${Math.floor(ms / 1000)} s`
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)} min ${Math.floor((ms % MINUTE) / 1000)} s`
  return `${Math.floor(ms / HOUR)} h ${Math.floor((ms % HOUR) / MINUTE)} min`
}

export function formatAge(then: number, now: number): string {
  const age = now - then
  if (age < MINUTE) return 'now'
  if (age < HOUR) return `${Math.floor(age / MINUTE)} min`
  if (age < DAY) return `${Math.floor(age / HOUR)} h`
  return (age < 6 * DAY ? WEEKDAY : DATE).format(then)
}

export const formatMoment = (at: number) =>
  new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })

/** Joins the parts that are there. */
export const dotted = (...parts: (string | false | null | undefined)[]) => parts.filter(Boolean).join(' · ')
