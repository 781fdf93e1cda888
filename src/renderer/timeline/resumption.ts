import type { Turn } from '../../shared/threads.ts'

/** The ways to go on after a latest turn that did not complete. `turns` is oldest first. */
export function resumptionsOf(turns: Turn[]): { compact: boolean; work: boolean } {
  const work = turns.findLast(({ kind }) => kind === 'work')
  return { compact: turns.at(-1)?.kind === 'compact', work: work !== undefined && work.status !== 'completed' }
}
