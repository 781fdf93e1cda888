import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { reverseChanges } from './reverse.ts'
import { PRUNE, repositoryWith, type Step } from './turn.test.fixture.ts'

const RUNS = Number(process.env['WARRANT_SEEDS'] ?? 2)

/** None makes a ref or a commit that stays, so an undo of these alone gives back the very same state. */
const DESTRUCTIVE = [
  'git branch -D topic',
  'git tag -d v1',
  'git tag -f v1 main',
  'git stash drop',
  'git stash clear',
  'git reset --hard HEAD~',
  'git reset --soft HEAD~',
  'git reset',
  'git switch -f topic',
  'git switch -f --detach main',
  'git rm -r --cached .',
  'git add -A',
  'git pack-refs --all',
  PRUNE,
]
const OTHERS = [
  'git commit --amend -m N',
  'c N',
  'git stash',
  'git switch -c N',
  'rm -rf .git',
  'rm -rf .git; git init',
]
/** Each prints an object that must never be lost. */
const OF_THE_USER = [
  'echo N > N && git add N && git commit -qm N && git rev-parse HEAD',
  'git branch N $(git commit-tree -m N HEAD^{tree}) && git rev-parse N',
  'echo N > N && git add N && git rev-parse :N',
  'echo N > N && git add N && git stash -q && git rev-parse stash',
]

const step = fc.oneof(
  { weight: 6, arbitrary: fc.record({ by: fc.constant('turn'), script: fc.constantFrom(...DESTRUCTIVE) }) },
  { weight: 1, arbitrary: fc.record({ by: fc.constant('turn'), script: fc.constantFrom(...OTHERS) }) },
  { weight: 2, arbitrary: fc.record({ by: fc.constant('user'), script: fc.constantFrom(...OF_THE_USER) }) },
)

test('whatever commands destroy in git, an undo brings back, and the user’s work stays', { timeout: 0 }, async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 2, maxLength: 7 }), async (steps) => {
    const project = repositoryWith(`c c; git tag -am v1 v1 HEAD~; git switch -qc topic; c t; git switch -q main
      for n in 1 2; do echo $n > b; git stash -q; done; echo staged > a; git add a; echo unstaged > a`)
    const precious = project.user.path('precious')
    project.sh(`git rev-parse main topic stash@{0} stash@{1} :a > ${precious}`)
    const before = project.state()
    const changes = await project.turn(
      ...steps.map(({ by, script }, at): Step => {
        const named = script.replaceAll(/\bN\b/g, `n${at}`)
        return by === 'user' ? { user: `(${named}) >> ${precious} || :` } : `(${named}) || :`
      }),
    )
    await reverseChanges(project.snapshots, changes, { direction: 'undo', preview: false })

    if (steps.every(({ script }) => DESTRUCTIVE.includes(script))) expect(project.state()).toBe(before)
    const found = project.sh(`git gc -q --prune=now; git fsck --connectivity-only
      git rev-list --objects --all --indexed-objects $(git stash list --format=%H)`)
    const ids = project.sh(`cat ${precious}`).match(/^[0-9a-f]{40}$/gm) ?? []
    expect(ids.filter((id) => !new RegExp(`^${id}`, 'm').test(found))).toEqual([])
  })
  await fc.assert(property, { seed: 15, numRuns: RUNS, endOnFailure: true })
})
