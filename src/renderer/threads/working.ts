import type { Thread } from '../../shared/threads.ts'

/** Its turn runs, and is not down to its checks, which a new message would cancel. */
export const isWorking = ({ state, checking }: Thread) => state === 'running' && !checking
