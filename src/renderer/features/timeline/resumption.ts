import type { Turn } from '../../../shared/threads.ts'

/** The ways to go on in a thread that is unfinished. `turns` is oldest first. */
export function resumptionsOf(turns: Turn[]): { compact: boolean; work: boolean } {
  const work = turns.findLast(({ kind }) => kind === 'work')
  const last = turns.at(-1)
  return {
    compact: last?.kind === 'compact' && last.status !== 'completed',
    work: work !== undefined && work.status !== 'completed',
  }
}
