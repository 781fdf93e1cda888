import { formatDollars, type Usage } from '../../shared/models.ts'

export function costOf({ dollars, unpriced }: Usage): string {
  if (!unpriced) return formatDollars(dollars)
  return dollars > 0 ? `at least ${formatDollars(dollars)}` : 'cost unknown'
}
