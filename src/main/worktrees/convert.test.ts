import { expect, test } from 'vitest'
import type { Worktree } from '../../shared/worktrees.ts'
import { nameFor } from '../changes/snapshots/object-store.ts'
import { repositoryWith } from './project.test.fixture.ts'

/** A project with a linked worktree as earlier versions made it, with the user's `draft` in a first commit. */
function withEarlierWorktree() {
  const place = repositoryWith({ a: 'a\n', '.gitignore': '.env\n' })
  const path = place.pathFor('task')
  const refs = `refs/warrant/${nameFor(path)}`
  const base = place
    .sh(
      `set -e; echo draft > draft; git worktree add -q --lock -b warrant/task ${path}; touch .git/worktrees/task/warrant
      cp draft ${path}; cd ${path}; git add .; git commit -qm carried; git update-ref ${refs}/base HEAD
      mkdir ~/.warrant/seals; git rev-parse HEAD | tee ~/.warrant/seals/${nameFor(`${refs}/base`)}`,
    )
    .trim()
  const worktree: Worktree = {
    ...{ path, base, branch: 'warrant/task', target: 'main' },
    ...{ carries: true, state: 'ready', landed: null },
  }
  return { ...place, worktree, refs }
}

test('a worktree of an earlier version gets a repository of its own with all that it held, even after a cut-off try', async () => {
  const { sh, inside, own, landWork, worktree, refs } = withEarlierWorktree()
  inside(
    worktree,
    'echo 1 > one; git add one; git commit -qm one; echo staged > a; git add a; echo edited > a; touch .env',
  )
  const look = () => inside(worktree, 'git status -sb --ignored; git log -p; git diff; git diff --cached; git reflog')
  const before = look()

  sh(`touch .git/${refs}/base.lock ${worktree.path}/.git.warrant.lock`)
  await expect(own(worktree)).rejects.toThrow('base.lock')
  sh(`rm .git/${refs}/base.lock`)
  expect(await own(worktree)).toEqual(['a', 'one'])
  sh('git branch -qD warrant/task; git reflog expire --expire=now --all; git gc -q --prune=now')
  expect([look(), sh('git worktree list | wc -l; ls ~/.warrant/seals')]).toEqual([before, '1\n'])

  await expect(landWork(worktree, 'merge')).rejects.toThrow('work that you had not committed')
  await landWork(worktree, 'squash')
  expect(sh('git status -s; git show HEAD:a HEAD:one')).toBe('?? draft\nedited\n1\n')
})
