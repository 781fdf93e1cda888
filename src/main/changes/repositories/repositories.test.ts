import fs from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { isReversible } from '../../../shared/repositories.ts'
import { Backup } from './backup.ts'
import { reverseChanges } from './reverse.ts'
import { PRUNE, repositoryWith } from './turn.test.fixture.ts'
import { RepositoryWatch } from './watch.ts'

const TOPIC = 'git switch -qc topic; c t; git switch -q main'
const STASHES = 'for n in one two three; do echo $n >> a; git stash -qm $n; done'
const STAGED = 'echo staged > a; git add a; echo unstaged >> a'
const LIBRARY = `git init -q -b main vendor/lib; (cd vendor/lib; head -c 300000 /dev/urandom > big; git add big; c l; git repack -adq; git pack-refs --all; c m; ${TOPIC}; echo s > l; git add l
  git config my.key value; mkdir -p .git/hooks; echo true > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit)`

describe('what a command destroys is told and comes back, and goes again in a redo', () => {
  test.each([
    [
      `${TOPIC}; git tag -am one v1; git tag v2 HEAD~; git notes add -m note; ${STASHES}; git pack-refs --all`,
      `git branch -D topic; git tag -d v1; git tag -f v2; git update-ref -d refs/notes/commits
      git stash drop -q stash@{1}; echo n > n; git add n; git rm -q b; git reflog expire --expire=now HEAD; git gc -q --prune=now`,
      [
        ...['Deleted the branch topic', 'Deleted the notes commits', 'Deleted the tag v1', 'Changed the tag v2'],
        ...['Dropped the stash “two”', 'Staged b, n'],
      ],
    ],
    [
      `${STASHES}; c c; c d; ${STAGED}`,
      `git reset -q --hard HEAD~3; git stash clear; ${PRUNE}`,
      [
        'Moved main back by 3 commits',
        ...['one', 'two', 'three'].map((name) => `Dropped the stash “${name}”`),
        'Removed the staged version of a',
      ],
    ],
    [STAGED, `git commit -q --amend -m other; ${PRUNE}`, ['Replaced 1 commit of main with another']],
    [
      `${TOPIC}; git switch -q topic`,
      `git switch -q main; git branch -D topic; ${PRUNE}`,
      ['Switched to the branch main', 'Deleted the branch topic'],
    ],
    ['git switch -q --detach; c d', `git switch -q main; ${PRUNE}`, ['Switched to the branch main']],
  ])('%s, then %s', async (setUp, command, words) => {
    const project = repositoryWith(setUp)
    const before = project.state()
    const changes = await project.turn(command)
    const after = project.state()
    expect(project.words(changes)).toEqual(words)
    await project.undo(changes)
    expect(project.state()).toBe(before)
    expect(await project.undo(changes)).toEqual([])
    await project.redo(changes)
    expect(project.state()).toBe(after)
  })
})

test('an undo needs nothing of the repository’s that the user prunes later, and keeps the commits that it takes off', async () => {
  const project = repositoryWith(`${TOPIC}; ${STASHES}`)
  const before = project.state()
  const changes = await project.turn(
    'git branch -D topic; git commit -q --amend -m other; git reflog expire --expire=now --all',
  )
  project.sh(PRUNE)
  await project.turn('true')
  expect(await project.undo(changes)).toContain('reversed refs/heads/main-undone')
  expect(project.state()).toBe(before)
  expect(project.sh("git log -1 --format=%s --branches='main-undone-*'")).toBe('other\n')
})

test('commits are told and stay, and what is put back or fetched is no news', async () => {
  const project = repositoryWith('git clone -q . .git/up; git remote add origin .git/up; (cd .git/up; c u; git tag v1)')
  expect(
    await project.turn('git fetch -q', 'echo x >> a; git stash -q', { slow: 'git status' }, 'git stash pop; git gc -q'),
  ).toEqual([])
  const changes = await project.turn('git add a', { slow: 'git commit -qm first' }, 'c second')
  expect(project.words(changes)).toEqual(['Committed: first; second'])
  expect(changes.some(isReversible)).toBe(false)
})

test('a turn that commits on a new branch is undone by switching back, and the branch stays', async () => {
  const project = repositoryWith()
  const changes = await project.turn('git switch -qc feature; c f')
  expect(project.words(changes)).toEqual([
    'Switched to the branch feature',
    'Created the branch feature',
    'Committed: f',
  ])
  await project.undo(changes)
  expect(project.sh('git status -sb; git log -1 --format=%s feature')).toBe('## main\n?? f\nf\n')
})

test('what the user does between calls is not the turn’s, and what they make there is recorded', async () => {
  const project = repositoryWith(TOPIC)
  const changes = await project.turn(
    'true',
    { user: 'git branch -D topic; git switch -qc mine; c m; git switch -q main' },
    `git branch -D mine; ${PRUNE}`,
    { user: 'c later' },
  )
  expect(project.words(changes)).toEqual(['Deleted the branch mine'])
  await project.undo(changes)
  expect(project.sh("git for-each-ref --format='%(refname:short) %(subject)'")).toBe('main later\nmine m\n')
})

test('where the user has gone on, what was lost comes back beside their work', async () => {
  const project = repositoryWith(`${TOPIC}; c c; git branch deep/er topic; ${STAGED}`)
  const changes = await project.turn(`git branch -D topic; git reset -q --hard HEAD~; ${PRUNE}`)
  project.sh('c mine; git branch topic/new; echo newer > a; git add a')
  const theirs = project.state()
  expect(await project.undo(changes)).toEqual([
    'aside refs/heads/main-before',
    'left Its name is in use again. No commit is lost.',
    'aside refs/heads/staged-before',
  ])
  expect(project.state().replace(/.*-before-.*\n/g, '')).toBe(theirs)
  expect(project.sh("git show $(git for-each-ref --format='%(refname)' 'refs/heads/staged*'):a")).toBe('staged\n')
})

test('without evidence, a switch and staging stay, and a deleted branch still comes back', async () => {
  const project = repositoryWith(TOPIC)
  const changes = await project.turn({ slow: 'git switch -qc mine; echo n > n; git add n; git branch -D topic' })
  await project.undo(changes)
  expect(project.sh('git status -sb; git log -1 --format=%s topic')).toBe('## mine\nA  n\nt\n')
})

test('an undo in the middle of a merge moves neither HEAD nor the index', async () => {
  const project = repositoryWith(
    'git switch -qc topic; echo t > a; git commit -qam t; git switch -q main; echo m > a; git commit -qam m',
  )
  const changes = await project.turn('git switch -q topic; git merge main || true')
  const merging = project.state()
  expect(await project.undo(changes)).toEqual(Array(2).fill('left A merge, a rebase or the like is in progress.'))
  expect(project.state()).toBe(merging)
})

test('several turns are taken back together, the last first', async () => {
  const project = repositoryWith('c c')
  const before = project.state()
  const changes = [
    ...(await project.turn(`git reset -q --hard HEAD~; ${PRUNE}`)),
    ...(await project.turn(`git reset -q --hard HEAD~; ${PRUNE}`)),
  ]
  expect(await project.undo(changes)).toEqual(['reversed', 'reversed'])
  expect(project.state()).toBe(before)
})

describe('a repository itself comes back', () => {
  test.each([
    ['rm -rf vendor/lib', 'Deleted the git repository vendor/lib'],
    ['mv vendor/lib moved; git -C moved branch -D topic', 'Moved the git repository vendor/lib to moved'],
    ['cd vendor/lib; rm -rf .git; git init -q -b new; c n; git branch main', 'Replaced the git repository vendor/lib'],
    [
      'cd vendor/lib/.git; rm -f objects/pack/* hooks/pre-commit',
      'Deleted or overwrote files of the git repository vendor/lib',
    ],
    [
      'cd vendor/lib/.git; echo nonsense | tee packed-refs index',
      'Deleted or overwrote files of the git repository vendor/lib',
    ],
  ])('after %s', async (command, words) => {
    const project = repositoryWith(LIBRARY)
    const state = () =>
      project.state('vendor/lib').replace(/.*heads\/new\n/, '') +
      project.sh('cd vendor/lib; git config my.key; test -x .git/hooks/pre-commit')
    const before = state()
    const changes = await project.turn(command)
    expect(project.words(changes).at(-1)).toContain(words)
    await project.undo(changes)
    expect(state()).toBe(before)
    expect(await project.undo(changes)).toEqual([])
  })
})

test('a deleted git folder comes back byte for byte with its submodule, or into the repository that the user made since', async () => {
  const project = repositoryWith(
    `${TOPIC}; ${STASHES}; git clone -q . sub; git submodule -q add ./sub; git submodule -q absorbgitdirs; (cd sub; c s)`,
  )
  const files = () => project.sh('find .git sub/.git -type f -exec sha1sum {} + | sort')
  const before = files()
  const changes = await project.turn('rm -rf .git sub')
  expect(project.words(changes)).toEqual(['Deleted the git repository', 'Deleted the git repository sub'])
  await project.undo(changes)
  expect(files()).toBe(before)

  project.sh('rm -rf .git; git init -q -b main; c mine')
  await project.undo(changes)
  expect(project.sh('git log -1 --format=%s; git log -1 --format=%s topic; git stash list | wc -l')).toBe(
    'mine\nt\n3\n',
  )
})

test('an undo does not write through a link that a command put in a repository’s place', async () => {
  const project = repositoryWith(LIBRARY)
  const changes = await project.turn(
    `rm -rf vendor; mkdir ${project.user.path('elsewhere')}; ln -s ${project.user.path('elsewhere')} vendor`,
  )
  expect(await project.undo(changes)).toEqual([`left ${project.path('vendor')} is a link now.`])
  expect(fs.readdirSync(project.user.path('elsewhere'))).toEqual([])
})

describe('every kind of repository works', () => {
  const cloned = (how: string) => `git config uploadpack.allowFilter true; c c; git clone -q ${how} inner; cd inner`
  test.each([
    [
      'SHA-256, with a split index',
      'git config core.splitIndex true; git update-index --split-index',
      '.',
      '--object-format=sha256',
    ],
    ['a sparse index', 'mkdir out; c out/o; git sparse-checkout set --sparse-index in', '.', ''],
    ['a shallow clone', cloned('--depth 1 file://$PWD'), 'inner', ''],
    ['a partial clone', `git rm -q b; ${cloned('--filter=blob:none file://$PWD')}`, 'inner', ''],
    ['borrowed objects', cloned('--shared .'), 'inner', ''],
    ['a linked worktree', 'git worktree add -q inner; cd inner', 'inner', ''],
  ])('%s', async (_kind, setUp, folder, init) => {
    const project = repositoryWith(`${setUp}\nc d; echo s >> d; git stash -q; ${STAGED}`, init)
    const before = project.state(folder)
    const back = setUp.includes('sparse') ? 'HEAD~2' : 'HEAD~'
    await project.undo(await project.turn(`cd ${folder}; git reset -q --hard ${back}; git stash clear; ${PRUNE}`))
    expect(project.state(folder)).toBe(before)
  })
})

test('what is staged before the first commit comes back', async () => {
  const project = repositoryWith(`rm -rf .git; git init -q; ${STAGED}`)
  const before = project.state()
  await project.undo(await project.turn(`git rm -qf --cached a; git prune`))
  expect(project.state()).toBe(before)
})

test('a repository that was broken already names the cause', async () => {
  const project = repositoryWith('echo nonsense > .git/packed-refs')
  await expect(project.turn('rm .git/refs/heads/main')).rejects.toThrow(/Cannot compare .*packed-refs/)
})

test('neither the record nor an undo runs what a repository names, and only an undo writes there', async () => {
  const project = repositoryWith(`${TOPIC}; ${STAGED}`)
  const watch = new RepositoryWatch(project.optionsFor())
  const ran = project.user.path('ran')
  await project.run(
    watch,
    `git branch -D topic; git reset -q; echo '* filter=f' > .gitattributes; mkdir .git/hooks
    printf '#!/bin/sh\ntouch ${ran}' > run; chmod +x run; cp run .git/hooks/reference-transaction; cp run .git/hooks/post-index-change
    for key in core.fsmonitor filter.f.clean hook.h.command; do git config $key $PWD/run; done; git config hook.h.event reference-transaction`,
  )
  const files = () => project.sh('find .git -type f -exec sha1sum {} + | sort')
  const left = files()
  const changes = await project.finish(watch)
  expect(files()).toBe(left)
  expect(await project.undo(changes)).toEqual(['reversed', 'reversed'])
  expect(fs.existsSync(ran)).toBe(false)
})

test('a turn that was cut off is compared later, whatever other turns have come and gone', async () => {
  const project = repositoryWith(TOPIC)
  const before = project.state()
  const options = project.optionsFor()
  await new RepositoryWatch(options).open({ background: false })
  project.sh(`git branch -D topic; ${PRUNE}`)
  await project.turn('true')
  const changes = await project.finish(await RepositoryWatch.resume(options), true)
  expect(changes).toMatchObject([{ kind: 'ref-deleted', certain: false }])
  expect(await project.undo(changes)).toEqual([])
  await project.undo(changes.map((change) => ({ ...change, certain: true })))
  expect(project.state()).toBe(before)
})

test('an undo that was cut off is finished by the next, and git’s own lock is respected', async () => {
  const project = repositoryWith(STAGED)
  const before = project.state()
  const changes = await project.turn('git reset -q --hard HEAD~')
  project.sh('touch .git/index.lock')
  const [step] = await reverseChanges(project.snapshots, changes, { direction: 'undo', preview: false })
  expect(step?.outcome).toMatchObject({ kind: 'left', why: expect.stringContaining('index.lock') })
  project.sh('ln .git/index.lock .git/index.warrant')
  await project.undo(changes)
  expect(project.state()).toBe(before)
})

test('what is kept is freed with its turn, and the mirror forgets what the repository has lost', async () => {
  const project = repositoryWith(
    'git switch -qc topic; head -c 250000 /dev/urandom > big; git add big; git commit -qm big; git switch -q main',
  )
  await project.capture('other')
  const least = await project.snapshotRepositories.bytes()
  const copies = async () => Math.floor(((await project.snapshotRepositories.bytes()) - least) / 250_000)
  await project.turn('true')
  expect(await copies()).toBe(0)
  await project.turn(`git branch -D topic; ${PRUNE}`)
  expect(await copies()).toBe(1)
  await project.snapshotRepositories.drop(['turn 1'])
  expect(await copies()).toBe(0)
})

test.runIf(fs.existsSync('/dev/shm'))(
  'on another disk objects are copied, and a pack beyond the budget is reported',
  async () => {
    const project = repositoryWith('head -c 400000 /dev/urandom > big; git add big; git commit -qm big; git gc -q; c c')
    const folder = fs.mkdtempSync('/dev/shm/mirror-')
    onTestFinished(() => fs.rmSync(folder, { recursive: true }))
    const backup = new Backup(folder, 1000)
    await backup.takeFiles(project.path('.git'), [])
    await backup.takeObjects(project.path('.git'))
    expect([...backup.unkept].map((path) => path.split('.').at(-1))).toEqual(['pack', 'idx'])
    expect(fs.globSync('??/*', { cwd: join(folder, 'objects') })).toHaveLength(3)
  },
)
