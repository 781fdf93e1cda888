import type { LandMethod } from '../../shared/worktrees.ts'

export const landedWording: Record<LandMethod, string> = { merge: 'merged', squash: 'merged', apply: 'applied' }
