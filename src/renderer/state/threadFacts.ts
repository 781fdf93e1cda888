import type { Thread } from '../../shared/threads.ts'

/** Its turn runs, and is not down to its checks, which a new message would cancel. */
export const isWorking = ({ state, checking }: Thread) => state === 'running' && !checking

export const isPlaced = ({ state, worktree }: Thread) => state !== 'new' || worktree !== null

/** A child agent's work goes to its parent, which merges it. */
export const canLand = ({ worktree, parent, archived }: Thread) => worktree !== null && !parent && !archived
