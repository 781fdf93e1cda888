import { createHash } from 'node:crypto'
import { expect, onTestFinished, test } from 'vitest'
import { limits } from '../../shared/limits.ts'
import { lossesOf, removeWorktree, restoreWorktree } from './archive.ts'
import { beginTrial, endTrial, tryMerge } from './catch-up.ts'
import { createWorktree } from './create.ts'
import { land } from './land.ts'
import { ownChanges, previewLanding } from './preview.ts'
import { numbered, repositoryWith } from './project.test.fixture.ts'

const edit = (file: string, line: number, text: string) => `perl -pi -e 's/^${line}\\b/${text}/' ${file}`

test("threads merge one after another under the user's staged and unstaged work, and go on working", async () => {
  const { checkout, sh, start, inside, read, own, landWork, sync } = repositoryWith({
    a: numbered(),
    'old/name': numbered({ 0: 'moves' }),
    run: '',
  })
  const [first, second] = [await start('first'), await start('second')]
  inside(first, `${edit('a', 0, 'first')}; git commit -qam first; mv old new; chmod +x run; ln -s /etc link`)
  inside(second, `${edit('a', 3, 'second')}; ${edit('old/name', 9, 'second')}; echo odd > $'-a b\\nü'`)
  sh(`${edit('a', 7, 'staged')}; git add a; ${edit('a', 11, 'unstaged')}; echo mine > untracked`)

  const landed = await landWork(first, 'merge', 'Move things')
  expect(landed.paths).toEqual(['a', 'link', 'new/name', 'old/name', 'run'])
  expect(landed.worktree).toMatchObject({ base: sh('git rev-parse main').trim(), landed: 'merge', carries: false })
  expect(sh('git log -2 --format=%s; readlink link; test -x run -a ! -e old')).toBe('Move things\nfirst\n/etc\n')

  expect(await previewLanding(checkout, second, 'merge')).toMatchObject({
    conflicts: [],
    blocker: null,
    commits: 0,
    behind: 2,
  })
  await landWork(second, 'merge', 'Second')
  expect(sh('git log -2 --first-parent --format=%s; git status -s')).toBe('Second\nMove things\nMM a\n?? untracked\n')
  const both = { 0: 'first', 3: 'second' }
  expect([sh('git show main:a'), sh('git show :a'), read('a'), read('new/name'), read('-a b\nü')]).toEqual([
    numbered(both),
    numbered({ ...both, 7: 'staged' }),
    numbered({ ...both, 7: 'staged', 11: 'unstaged' }),
    numbered({ 0: 'moves', 9: 'second' }),
    'odd\n',
  ])

  expect((await previewLanding(checkout, landed.worktree, 'squash')).blocker).toContain('nothing to bring home')
  await sync(first)
  inside(first, 'git merge -q main; git init -q more; git -C more commit -qm more --allow-empty')
  expect((await previewLanding(checkout, landed.worktree, 'squash')).blocker).toContain('repository of its own')
  inside(first, 'git add more')
  expect(await own(landed.worktree)).toEqual(['more'])
  await landWork(landed.worktree, 'squash', 'More')
  expect(sh('git show --format="%an %s" --name-only; git status -s more')).toBe('Test More\n\nmore\n')
})

test('the uncommitted work that a thread started from is never committed, doubled or reverted', async () => {
  const { checkout, sh, start, inside, read, own, landWork, writing } = repositoryWith({ a: numbered() })
  sh(`${edit('a', 0, 'user')}; echo draft > draft`)
  const worktree = await start()
  inside(worktree, `${edit('a', 4, 'applied')}; echo new > new; git commit -qam everything`)
  expect((await previewLanding(checkout, worktree, 'merge')).blocker).toContain('Squash or apply')
  sh(`${edit('a', 2, 'later')}; cp .git/index ~/index`)

  const order = { method: 'apply', message: '', approved: (await tryMerge(checkout, worktree, 'apply')).tree } as const
  inside(worktree, 'echo late >> new')
  await expect(writing((writer) => land(checkout, worktree, order, writer))).rejects.toThrow('new changed after')
  inside(worktree, 'echo new > new')
  const applied = await landWork(worktree, 'apply')
  expect(applied).toMatchObject({ revision: null, paths: ['a', 'new'], worktree: { carries: true } })
  expect(sh('cmp .git/index ~/index; git log --format=%s')).toBe('files\nfirst\n')
  expect([await own(worktree), inside(worktree, 'grep -c later a')]).toEqual([[], '1\n'])

  inside(worktree, edit('a', 9, 'squashed'))
  await landWork(worktree, 'squash')
  expect(sh('git show main:a')).toBe(numbered({ 9: 'squashed' }))
  expect(read('a')).toBe(numbered({ 0: 'user', 2: 'later', 4: 'applied', 9: 'squashed' }))
  const status = ' M a\n?? draft\n?? new\n'
  expect([sh('git status -s'), inside(worktree, 'git status -s'), await own(worktree)]).toEqual([status, status, []])

  inside(worktree, 'echo last > last; git add last; git commit -qm last')
  await landWork(worktree, 'merge')
  expect(sh('git log --format=%h main -- draft new; git log -1 --format=%s; git fsck --no-dangling')).toBe('last\n')
})

test('where the thread has stashed the user’s uncommitted work, Apply says that it discards that, and Squash keeps it', async () => {
  const { checkout, sh, start, inside, landWork } = repositoryWith({ a: 'a\n', both: '1\n2\n3\n' })
  sh('echo mine | tee a draft >> both')
  const worktree = await start()
  inside(worktree, 'git stash -qu; echo own > own; printf "own\\n2\\n3\\n" > both')
  expect(await previewLanding(checkout, worktree, 'apply')).toMatchObject({
    takenBack: ['a', 'both', 'draft'],
    spared: [],
  })
  expect(await previewLanding(checkout, worktree, 'squash')).toMatchObject({ takenBack: [], spared: ['a', 'draft'] })
  await landWork(worktree, 'squash')
  expect(sh('git status -s; cat a draft own both')).toBe(' M a\n M both\n?? draft\nmine\nmine\nown\nown\n2\n3\nmine\n')
})

test('the merged files that the checks run on never count as the thread’s, and go again', async () => {
  const { checkout, sh, start, inside, own, writing } = repositoryWith({ a: numbered(), '.gitignore': '*.gen' })
  sh('echo draft > draft; echo forced > staged.gen; git add -f staged.gen')
  const worktree = await start()
  sh(`${edit('a', 0, 'user')}; echo new > new.gen; git add -f new.gen; git commit -qm user a new.gen`)
  inside(worktree, `${edit('a', 9, 'thread')}; git add a; echo work > work`)
  const state = () => inside(worktree, 'git status -s --ignored; git log --oneline; tail *')
  const before = state()

  await writing((writer) => beginTrial(checkout, worktree, 'squash', writer))
  expect([inside(worktree, 'LC_ALL=C ls; grep -c "user\\|thread" a'), await own(worktree)]).toEqual([
    'README.md\na\nnew.gen\nwork\n2\n',
    ['a', 'work'],
  ])
  await writing((writer) => endTrial(checkout, worktree, writer))
  expect(state()).toBe(before)
})

test('files too large for a snapshot land, replace others and are deleted, in both directions', async () => {
  const { snapshotFile } = limits
  onTestFinished(() => void Object.assign(limits, { snapshotFile }))
  Object.assign(limits, { snapshotFile: 2 ** 20 })
  const { sh, start, inside, landWork } = repositoryWith()
  sh('for name in changed deleted theirs; do truncate -s 1100K $name; done; git add .; git commit -qm large')
  const worktree = await start()
  sh('echo user >> theirs; git commit -qam user')
  inside(worktree, 'echo thread >> changed; mv deleted added; echo more >> added')
  await landWork(worktree, 'squash')
  expect(
    sh(`diff -r -x .git . ${worktree.path}; git status -s; tail -qc5 added changed theirs; test ! -e deleted`),
  ).toBe('more\nread\nuser\n')
})

test('a merge does not bring back commits that the user has rewritten', async () => {
  const { checkout, sh, start, inside, landWork } = repositoryWith({ secret: 'secret' })
  const worktree = await start()
  inside(worktree, 'echo work > work; git add work; git commit -qm work')
  sh('git rm -q secret; git commit -q --amend --allow-empty -m clean')
  expect((await previewLanding(checkout, worktree, 'merge')).blocker).toContain('main was rewritten')
  await landWork(worktree, 'apply')
  inside(worktree, 'echo more > more')
  expect((await previewLanding(checkout, worktree, 'merge')).blocker).toContain('Squash or apply')
  await landWork(worktree, 'squash')
  expect(sh('git log --format=%h -- secret; git show main:more')).toBe('more\n')
})

test('applied work that the user discards can come home again, with what the thread has changed since', async () => {
  const { checkout, sh, start, inside, read, own, landWork } = repositoryWith({ a: numbered(), b: numbered() })
  sh(edit('a', 0, 'user'))
  let worktree = await start()
  inside(worktree, `${edit('a', 5, 'one')}; ${edit('b', 5, 'one')}; echo new > new`)
  worktree = (await landWork(worktree, 'apply')).worktree
  inside(worktree, 'sed -i s/one/two/ b')
  sh('git add b')
  worktree = (await landWork(worktree, 'apply')).worktree

  sh('git restore .; echo edited > new')
  expect(await own(worktree)).toEqual(['a', 'b'])
  expect(await previewLanding(checkout, worktree, 'apply')).toMatchObject({ conflicts: [], blocker: null })
  worktree = (await landWork(worktree, 'apply')).worktree
  expect(['a', 'b', 'new'].map(read)).toEqual([numbered({ 5: 'one' }), numbered({ 5: 'two' }), 'edited\n'])
  expect(await own(worktree)).toEqual([])

  sh('git reset -q --hard')
  inside(worktree, 'sed -i s/two/three/ b')
  worktree = (await landWork(worktree, 'squash')).worktree
  expect(sh('git show main:a main:b; git status -s')).toBe(
    `${numbered({ 5: 'one' })}${numbered({ 5: 'three' })}?? new\n`,
  )
  expect(await own(worktree)).toEqual([])
})

test('applied work that the user committed stays removed once either side removes it, and discarded work outlasts its thread', async () => {
  const { checkout, sh, start, inside, own, landWork, catchUp, erase } = repositoryWith()
  let worktree = await start()
  inside(worktree, 'echo unwanted > by-user; echo landed > by-thread')
  worktree = (await landWork(worktree, 'apply')).worktree
  sh('git branch old; git add .; git commit -qm applied; git switch -q old')
  expect(await own(worktree)).toEqual([])
  sh('git switch -q main; git rm -q by-user; git commit -qm removed')
  inside(worktree, 'rm by-thread; echo more > more')
  expect(await own(worktree)).toEqual(['by-thread', 'more'])
  worktree = (await landWork(worktree, 'squash')).worktree
  expect(sh('git show --format= --name-only')).toBe('by-thread\nmore\n')

  inside(worktree, 'echo caught > caught')
  worktree = (await landWork(worktree, 'apply')).worktree
  sh('git add .; git commit -qm applied')
  inside(worktree, 'rm caught')
  await catchUp(worktree, 'squash')
  expect(await own(worktree)).toEqual(['caught'])
  worktree = (await landWork(worktree, 'squash')).worktree
  expect([sh('LC_ALL=C ls'), inside(worktree, 'LC_ALL=C ls')]).toEqual(['README.md\nmore\n', 'README.md\nmore\n'])

  inside(worktree, 'echo only copy > new')
  worktree = (await landWork(worktree, 'apply')).worktree
  sh('git clean -fq')
  expect(await lossesOf(checkout, worktree)).toMatchObject({ unmerged: 1, branches: [worktree.branch] })
  await erase(worktree)
  expect(sh(`git show ${worktree.branch}:new`)).toBe('only copy\n')
})

test('conflicts change nothing until they are handed to the thread, which resolves them by editing', async () => {
  const files = { text: numbered(), binary: 'a\0', gone: 'gone\n' }
  const { checkout, sh, start, inside, readIn, usersFiles, catchUp, landWork } = repositoryWith(files)
  const worktree = await start()
  inside(worktree, `${edit('text', 5, 'thread')}; printf 't\\0' > binary; echo kept > gone; echo file > place`)
  sh(
    `${edit('text', 5, 'user')}; printf 'u\\0' > binary; rm gone; mkdir place; touch place/x; git add .; git commit -qm user`,
  )
  const state = () => [usersFiles(), inside(worktree, 'git status -s; git for-each-ref')]
  const before = state()
  const conflicts = ['binary', 'gone', 'place~warrant-thread', 'text']
  expect(await previewLanding(checkout, worktree, 'merge')).toMatchObject({ conflicts, blocker: null })
  expect(state()).toEqual(before)

  const marked = (await catchUp(worktree, 'merge')).outcome.worktree
  expect(readIn(marked, 'text')).toContain('<<<<<<< warrant-thread\nthread\n=======\nuser\n>>>>>>> warrant-home\n')
  expect(['binary', 'binary.warrant-home', 'gone'].map((name) => readIn(marked, name))).toEqual([
    't\0',
    'u\0',
    'kept\n',
  ])
  expect(readIn(marked, 'gone.warrant-conflict')).toContain('The other side has no such file')
  expect((await previewLanding(checkout, marked, 'squash')).conflicts).toEqual(conflicts)
  inside(marked, 'rm -f *.warrant-conflict *.warrant-home place~*')
  await expect(landWork(marked, 'merge')).rejects.toThrow('not resolved yet in text')
  expect(usersFiles()).toEqual(before[0])

  inside(marked, `perl -ni -e 'print unless /^[<=>]/' text`)
  await landWork(marked, 'merge')
  expect(sh('git status -s; git log --format=%h -G"^<<<" main; git show main:text')).toBe(
    numbered({ 5: 'thread\nuser' }),
  )
})

test('a merge that the thread left half done does not come home with its markers', async () => {
  const { sh, start, inside, landWork } = repositoryWith()
  sh('git branch old; echo home > README.md; git commit -qam home')
  const worktree = await start('work', { kind: 'branch', name: 'old' })
  inside(worktree, 'echo own > README.md; git commit -qam own; ! git merge main')
  await expect(landWork(worktree, 'merge')).rejects.toThrow('left a merge half done')
  expect(sh('git show old:README.md')).toBe('A project.\n')
})

test("a landing that is refused leaves the user's checkout byte for byte", async () => {
  const { sh, start, inside, usersFiles, landWork } = repositoryWith({ a: numbered(), 'lib/b': 'b' })
  const worktree = await start()
  inside(worktree, `${edit('a', 5, 'thread')}; echo new > new; echo c > lib/c`)
  const refusals = [
    ['squash', edit('a', 5, 'user'), 'Commit it first, or apply', 'git checkout -q a'],
    [
      'merge',
      'git update-index --assume-unchanged a; echo x >> a',
      'overlooks',
      'git read-tree HEAD; git checkout -q a',
    ],
    ['merge', 'echo new > .gitignore; echo mine > new', 'ignored new is in the way', 'rm new .gitignore'],
    ['apply', 'mv lib ~/lib; ln -s ~/lib lib', 'not resolved yet in lib', 'rm lib; mv ~/lib lib'],
    ['merge', 'git rev-parse HEAD > .git/MERGE_HEAD', 'merge is in progress', 'rm .git/MERGE_HEAD'],
    ['merge', 'touch .git/index.lock', 'Another git command', 'rm .git/index.lock'],
    ['merge', 'touch .git/refs/heads/main.lock', 'main.lock', 'rm .git/refs/heads/main.lock'],
    ['merge', 'git switch -qc side; git worktree add -q ~/theirs main', 'not granted', 'git worktree remove ~/theirs'],
  ] as const
  for (const [method, setUp, why, putBack] of refusals) {
    sh(setUp)
    const state = () => [usersFiles(), inside(worktree, 'git status -s; git log --oneline; cat a')]
    const before = state()
    await expect(landWork(worktree, method), setUp).rejects.toThrow(why)
    expect(state(), setUp).toEqual(before)
    sh(putBack)
  }
  await landWork(worktree, 'squash')
  expect(sh('git status -s; test ! -e new; git show main:new')).toBe('new\n')
})

test("a child's work lands in its parent's worktree, with git's line endings", async () => {
  const { env, sh, start, inside, readIn, pathFor, snapshotsOf, landWork, project, sync } = repositoryWith({
    '.gitattributes': '*.bat eol=crlf\n',
    'a.bat': numbered({}, '\r\n'),
  })
  const parent = await start('parent')
  inside(parent, edit('a.bat', 0, 'parent'))
  const checkout = { root: parent.path, project, env }
  let child = await createWorktree(checkout, { path: pathFor('child'), name: 'child', start: { kind: 'files' } })
  expect(child).toMatchObject({ target: 'warrant/parent', carries: true })
  for (const [method, line] of [['apply', 4] as const, ['squash', 9] as const]) {
    inside(child, edit('a.bat', line, method))
    const [change] = await ownChanges(checkout, child, snapshotsOf(child.path))
    expect(String(await snapshotsOf(child.path).read(change.after.blob))).toContain(`\n${method}\n`)
    child = (await landWork(child, method, 'Child', checkout)).worktree
  }
  await sync(parent)
  expect(readIn(parent, 'a.bat')).toBe(numbered({ 0: 'parent', 4: 'apply', 9: 'squash' }, '\r\n'))
  expect(sh('git status -s; git show warrant/parent:a.bat')).toBe(numbered({ 9: 'squash' }))
})

test('no hook, filter, driver or monitor runs, and no link is followed', async () => {
  const { checkout, sh, start, inside, exists, read, landWork, sync } = repositoryWith({
    '.gitattributes': 'a merge=x diff=x\n*.big filter=x\n',
    a: numbered(),
    'old.big': 'stored',
  })
  sh(`printf '#!/bin/sh\\ntouch ~/ran\\n' > ~/run; chmod +x ~/run; touch -t 202001010000 old.big
    git init -q lib; git -C lib commit -qm lib --allow-empty; git add . 2>&1; git commit -qm lib
    git branch side; git switch -q side; ${edit('a', 0, 'user')}; git commit -qam user; git switch -q main
    for hook in reference-transaction post-checkout post-index-change pre-commit post-merge; do cp ~/run .git/hooks/$hook; done
    for key in core.fsmonitor filter.x.clean filter.x.smudge merge.x.driver diff.x.textconv diff.external; do
      git config $key ~/run; git -C lib config $key ~/run
    done`)
  const worktree = await start()
  inside(worktree, `${edit('a', 9, 'thread')}; echo raw > new.big`)
  expect((await previewLanding(checkout, worktree, 'squash')).blocker).toContain('new.big through the filter "x"')
  inside(worktree, 'rm new.big')
  await landWork({ ...worktree, target: 'side' }, 'squash')
  const later = await start('later')
  inside(later, edit('a', 5, 'later'))
  sh(edit('a', 0, 'dirty'))
  const landed = (await landWork(later, 'merge')).worktree
  await removeWorktree(checkout, landed)
  await restoreWorktree(checkout, landed)
  expect([exists('~/ran'), read('a')]).toEqual([false, numbered({ 0: 'dirty', 5: 'later' })])

  inside(landed, 'git -c core.hooksPath=/dev/null -c core.fsmonitor= commit -qm more --allow-empty')
  sh('echo mine > ~/notes; ln -sf ~/notes .git/logs/refs/heads/warrant/later')
  await expect(sync(landed)).rejects.toThrow('leads through a link')
  expect(read('~/notes')).toBe('mine\n')
})

test('a secret that only uncommitted rules ignore is not committed, and a touched Git LFS file is no change', async () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${createHash('sha256').update('film').digest('hex')}\nsize 4\n`
  const { checkout, sh, start, inside, own, landWork, writing } = repositoryWith({
    '.gitattributes': '*.mov filter=lfs\n',
    'a.mov': pointer,
  })
  sh('printf film > a.mov; echo .env > .gitignore')
  const worktree = await start()
  inside(worktree, 'printf film > a.mov; echo secret > .env; echo work > work')
  const trial = writing((writer) => beginTrial(checkout, worktree, 'squash', writer))
  await expect(trial).rejects.toThrow('.env in the worktree would no longer be ignored')
  expect(await own(worktree)).toEqual(['work'])
  sh('git add .gitignore; git commit -qm ignore')
  const landed = await landWork(worktree, 'squash')
  expect(landed.paths).toEqual(['work'])
  inside(worktree, 'printf edit > a.mov')
  expect(await own(landed.worktree)).toEqual(['a.mov'])
})
