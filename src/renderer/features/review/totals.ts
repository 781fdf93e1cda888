import type { ChangedFile } from '../../../shared/review.ts'

export function totalsOf(files: ChangedFile[]): { added: number; removed: number } {
  const sum = (side: 'added' | 'removed') => files.reduce((lines, file) => lines + file[side], 0)
  return { added: sum('added'), removed: sum('removed') }
}
