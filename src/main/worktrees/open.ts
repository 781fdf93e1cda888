import { join } from 'node:path'
import type { Worktree } from '../../shared/worktrees.ts'
import { nameFor } from '../changes/snapshots/object-store.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { withLock } from '../system/file-lock.ts'
import type { Checkout } from './checkout.ts'
import { convert } from './convert.ts'
import { findState, type State, stateFileOf } from './state.ts'
import { withWorktreeGit, type WorktreeGit } from './worktree-git.ts'

type Act<Result> = (git: WorktreeGit, state: State) => Promise<Result>

/** For an action that changes a worktree or its state. They take turns, across processes too. */
export function changeWorktree<Result>(checkout: Checkout, worktree: Worktree, act: Act<Result>): Promise<Result> {
  const { path } = worktree
  return withLock(join(new WarrantHome(checkout.env).file('locks'), `${nameFor(path)}.worktree`), async () => {
    const state = (await findState(stateFileOf(path))) ?? (await convert(checkout, worktree))
    return withWorktreeGit(checkout, path, (git) => act(git, state))
  })
}

/** For an action that only looks. */
export async function withWorktree<Result>(checkout: Checkout, worktree: Worktree, act: Act<Result>): Promise<Result> {
  const state = await findState(stateFileOf(worktree.path))
  return state
    ? withWorktreeGit(checkout, worktree.path, (git) => act(git, state))
    : changeWorktree(checkout, worktree, act)
}
