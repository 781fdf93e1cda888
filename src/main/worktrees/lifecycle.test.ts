import fs from 'node:fs'
import { expect, test } from 'vitest'
import { archivingOf, lossesOf, removeWorktree, restoreWorktree } from './archive.ts'
import { copyIgnored } from './copy.ts'
import { branchesOf, branchOff, createWorktree } from './create.ts'
import { lastCommitted } from './last-committed.ts'
import { previewLanding } from './preview.ts'
import { repositoryWith } from './project.test.fixture.ts'

test('a folder says why it can have no worktree', async () => {
  const { checkout, sh, at } = repositoryWith({ 'lib/a': 'a' })
  sh('git branch other; git init -q ~/empty; mkdir ~/plain ~/borrowing; echo "gitdir: $PWD/.git" > ~/borrowing/.git')
  expect(await branchesOf(checkout)).toEqual({ problem: null, current: 'main', names: ['main', 'other'] })
  const problemOf = async (folder: string) => (await branchesOf({ ...checkout, root: at(folder) })).problem
  expect(await problemOf('lib')).toContain('would show all of')
  expect(await problemOf('~/empty')).toContain('no commit yet')
  expect(await problemOf('~/plain')).toContain('not in a git repository')
  expect(await problemOf('~/borrowing')).toContain("not this folder's own repository")
  expect(await problemOf('~/missing')).toContain('Cannot open')
})

test('the scratch folder of an action that was cut off long ago is removed, and that of one under way is not', async () => {
  const { uncommitted, sh } = repositoryWith()
  sh('mkdir -p ~/.warrant/git-scratch; cd ~/.warrant/git-scratch; mkdir git-old git-new; touch -t 202001010000 git-old')
  await uncommitted()
  expect(sh('ls ~/.warrant/git-scratch')).toBe('git-new\n')
})

test('a worktree starts from the present files or a branch, and a fork from a worktree, touching neither', async () => {
  const { checkout, sh, start, inside, usersFiles, own, pathFor } = repositoryWith({
    a: 'a',
    b: 'b',
    '.gitignore': '.env',
  })
  sh('echo staged > a; git add a; echo edited > a; rm b; echo new > "-n ü"; echo secret > .env')
  const before = usersFiles()
  const worktree = await start('Fix the café!')
  expect(worktree).toMatchObject({ branch: 'warrant/fix-the-cafe', target: 'main', carries: true, state: 'new' })
  expect(inside(worktree, 'cat a ./-n*; git status -s; test ! -e b -a ! -e .env')).toBe(
    'edited\nnew\n M a\n D b\n?? "-n \\303\\274"\n',
  )
  expect(sh('git rev-list main..warrant/fix-the-cafe')).toBe('')
  expect(await own(worktree)).toEqual([])

  const plain = await start('fix the cafe', { kind: 'branch', name: 'main' })
  expect(plain).toMatchObject({ branch: 'warrant/fix-the-cafe-2', carries: false })
  expect(inside(plain, 'cat a b')).toBe('ab')

  inside(worktree, 'echo 1 > one; git add one; git commit -qm one; echo 2 > two')
  const fork = await branchOff(checkout, worktree, { path: pathFor('fork'), name: 'fork' })
  expect(fork).toMatchObject({ base: worktree.base, carries: true, branch: 'warrant/fork' })
  expect(await own(fork)).toEqual(['one', 'two'])
  expect(inside(fork, 'git log -1 --format=%s')).toBe('one\n')
  expect(inside(fork, 'git status -s')).toBe(inside(worktree, 'git status -s'))
  expect(usersFiles()).toEqual(before)
})

test('several worktrees are made at once, and one that fails leaves nothing behind', async () => {
  const { checkout, sh, start, pathFor, exists } = repositoryWith({ a: 'only here' })
  const made = await Promise.all(
    Array.from({ length: 3 }, (_, at) =>
      createWorktree(checkout, { path: pathFor(`w${at}`), name: 'same', start: { kind: 'files' } }),
    ),
  )
  expect(new Set(made.map(({ branch }) => branch)).size).toBe(3)
  const state = () => sh('git for-each-ref; ls ~/.warrant/worktrees ~/.warrant/git-scratch')
  const before = state()
  await expect(start('w0')).rejects.toThrow('exists already')
  await expect(start('x', { kind: 'branch', name: '--all' })).rejects.toThrow('no branch named')
  sh('rm -f .git/objects/$(git rev-parse HEAD:a | sed "s|..|&/|")')
  await expect(start('x', { kind: 'branch', name: 'main' })).rejects.toThrow('lacks the content')
  expect([state(), exists(pathFor('x'))]).toEqual([before, false])
})

test('the ignored files that the settings name are copied with their modes, and never through a link', async () => {
  const { checkout, sh, start, inside, exists } = repositoryWith({
    '.gitignore': '.env*\n*.local\ncerts\n',
    'config/app': '',
    'moved/keep': '',
  })
  const worktree = await start()
  sh(`echo A=1 > .env; chmod 600 .env; echo 1 > config/a.local; echo 2 > b.local; echo 3 > moved/c.local; echo 4 > loose
    mkdir -p certs/deep ~/outside; echo key > certs/deep/key; ln -s deep/key certs/current
    echo private > ~/private; ln -s ~/private .env.out; ln -s b.local .env.in`)
  inside(worktree, 'rm -r moved; ln -s ~/outside moved')
  const patterns = ['./.env', '.env.*', 'config/*.local', 'moved/*', 'certs', 'loose', 'config/app', 'none']
  const { copied, missed } = await copyIgnored(checkout, worktree, patterns)
  expect(copied).toEqual(['.env', '.env.in', 'certs/current', 'certs/deep/key', 'config/a.local'])
  expect(missed.sort()).toEqual(['.env.out', 'config/app', 'loose', 'moved/c.local', 'none'])
  expect(inside(worktree, 'ls -l .env | cut -c-10; cat .env.in; readlink certs/current')).toBe(
    '-rw-------\n2\ndeep/key\n',
  )
  expect(exists('~/outside/c.local')).toBe(false)

  inside(worktree, 'echo A=2 > .env')
  expect((await previewLanding(checkout, worktree, 'apply')).leftBehind).toEqual(['.env', '.env.in'])
  expect(await copyIgnored(checkout, worktree, ['.env'])).toEqual({ copied: [], missed: [] })
  sh('truncate -s 201M certs/huge')
  await expect(copyIgnored(checkout, worktree, ['certs'])).rejects.toThrow('200 MB')
})

test('a worktree has the user’s refs to look at, and commits, stashes, rebases, fetches and pushes on its own', async () => {
  const { sh, start, inside, sync } = repositoryWith({ a: 'a\n' })
  sh(`git clone -q --bare . ~/remote.git; git remote add origin ~/remote.git; git branch topic; git tag v1
    echo stashed > a; git stash -q`)
  const worktree = await start()
  sh('git commit -qm later --allow-empty')
  await sync(worktree)
  const state = () => sh('git for-each-ref | grep -v warrant/; git stash list; cat .git/config; git ls-files -s')
  const before = state()
  inside(
    worktree,
    `echo own > a; git stash -q; git stash pop -q; test -z "$(git stash list)"; git commit -qam own; git rebase -q main
    git fetch -q; git push -q origin HEAD; git branch -qD topic; git tag -d v1; git branch -f main HEAD; git gc -q --prune=now`,
  )
  await sync(worktree)
  expect(state()).toBe(before)
  expect(sh('git log -2 --format=%s warrant/task; git -C ~/remote.git show warrant/task:a')).toBe('own\nlater\nown\n')

  sh('git switch -q warrant/task; git commit -qm mine --allow-empty')
  inside(worktree, 'git commit -qm next --allow-empty')
  expect((await sync(worktree)).aside).toBe('warrant/task-thread')
  expect(sh('git log -1 --format=%s; git log -1 --format=%s warrant/task-thread')).toBe('mine\nnext\n')
})

const COLLECT = 'git reflog expire --expire=now --all; git gc -q --prune=now'

test('a worktree survives the loss of every branch that it builds on, and a move of the project', async () => {
  const { checkout, sh, start, inside, sync, own, at } = repositoryWith({ a: 'a\n' })
  sh(
    'git switch -qc topic; echo topic > topic; git add .; git commit -qm topic; git switch -q main; echo draft > draft',
  )
  const worktree = await start()
  inside(worktree, 'git merge -q topic; echo own > own; git add own; git commit -qm own; echo later > a; git stash -q')
  await sync(worktree)
  sh(`git switch -q --orphan fresh; git commit -qm fresh --allow-empty; git branch -qD main topic warrant/task
    rm draft; ${COLLECT}`)
  const whole = 'git fsck --no-dangling; git log -p --all > /dev/null; git show stash:a HEAD:topic'
  await sync(worktree)
  expect([inside(worktree, whole), await own(worktree)]).toEqual(['later\ntopic\n', ['own', 'topic']])

  fs.renameSync(checkout.root, at('~/moved'))
  checkout.root = at('~/moved')
  await sync(worktree)
  fs.mkdirSync(at('.'))
  expect(inside(worktree, whole)).toBe('later\ntopic\n')
})

test('deleting keeps the work whatever the agent did to its branch and index, without an identity or a signature', async () => {
  const { sh, start, inside, erase } = repositoryWith({ a: 'a\n', b: 'b\n', folder: '', 'file/x': '' })
  const worktree = await start()
  inside(
    worktree,
    `echo mine > a; git commit -qam mine; git switch -qc side HEAD~; echo side > a; git commit -qam side
    git rebase warrant/task > /dev/null || true
    echo hidden > b; git update-index --assume-unchanged b; git update-index --split-index
    rm -r folder file; mkdir folder; echo x > folder/x; ln -s folder file; echo odd > $'\\xff'
    touch "$(git rev-parse --git-dir)/index.lock"`,
  )
  sh('printf "[commit]\\ngpgsign = true\\n[user]\\nuseConfigOnly = true\\n" > ~/.gitconfig')
  await erase(worktree)
  expect(sh('git ls-tree -r --name-only warrant/task; git show warrant/task:b warrant/task-side:a')).toBe(
    'README.md\na\nb\nfile\nfolder/x\n"\\377"\nhidden\nside\n',
  )
  expect(sh('git log -2 --format="%an %s" warrant/task')).toBe("Warrant Save the thread's work\nTest mine\n")
})

test('archived work survives the loss of its branch, and comes back with what git cannot hold', async () => {
  const { checkout, sh, start, inside, own } = repositoryWith({
    'src/a': 'a',
    'src/b': 'b',
    '.gitignore': '.env\nnode_modules\ndist\nresults\n',
  })
  sh('git init -q ~/lib; git -C ~/lib commit -qm lib --allow-empty')
  sh('git -c protocol.file.allow=always submodule add -q ~/lib lib; git commit -qm lib; echo dirty > draft')
  const worktree = await start()
  inside(
    worktree,
    `echo later > src/b; git stash -qm 'for later' -- src/b; echo staged > src/a; git add src; echo work > src/a
    mkdir -p pkg/node_modules/x pkg/dist results new; touch pkg/node_modules/x/y pkg/dist/a; truncate -s 11M results/big
    echo A=2 > new/.env; git init -q nested; echo inner > nested/file; git init -q src
    git -c protocol.file.allow=always submodule update -q --init; git -C lib commit -qm inside --allow-empty`,
  )
  const status = inside(worktree, 'git status -s')
  expect(await archivingOf(checkout, worktree)).toEqual({ unmerged: 1, rebuilt: ['pkg/dist'] })
  await removeWorktree(checkout, worktree)
  expect(sh('cd ~/.warrant/worktrees; ls . task.kept/files/src')).toBe(
    '.:\ntask.git\ntask.kept\n\ntask.kept/files/src:\na\n',
  )
  expect(await lossesOf(checkout, worktree)).toEqual({
    branches: ['warrant/task'],
    unmerged: 1,
    spent: null,
    tags: [],
    stranded: [],
    files: ['lib/', 'nested/', 'new/', 'results/', 'src/.git/'],
    stashes: ['On warrant/task: for later'],
  })

  sh(`git branch -qD warrant/task; ${COLLECT}`)
  await restoreWorktree(checkout, worktree)
  expect(
    inside(worktree, 'cat src/? draft new/.env nested/file; test -s results/big; git -C lib log -1 --format=%s'),
  ).toBe('work\nbdirty\nA=2\ninner\ninside\n')
  expect([await own(worktree), inside(worktree, 'git status -s')]).toEqual([['src/a'], status])
})

test('before a deletion, the branch that keeps the work or goes is named, with tags, stashes and the last copy of a draft', async () => {
  const { checkout, sh, start, inside, sync, erase, landWork } = repositoryWith({ a: 'a\n' })
  sh('echo draft | tee a dropped kept')
  const [applied, moved] = [await start('applied'), await start('moved')]
  for (const worktree of [applied, moved])
    inside(worktree, 'echo own > own; git add own; git commit -qm own; git tag v2')
  await landWork(applied, 'apply')
  for (const worktree of [applied, moved]) await sync(worktree)
  sh('rm dropped; git checkout -q a; git branch -f warrant/moved main')

  expect(await lossesOf(checkout, applied)).toMatchObject({
    branches: [],
    spent: { branch: 'warrant/applied', commits: 1 },
    files: ['a', 'dropped'],
    tags: ['v2'],
  })
  inside(moved, 'git rebase -q --autostash --exec false main || true')
  expect(await lossesOf(checkout, moved)).toMatchObject({
    branches: expect.arrayContaining(['warrant/moved-thread']),
    spent: null,
    stashes: ['Uncommitted changes from before the unfinished rebase'],
  })
  inside(moved, 'git rebase --abort')
  for (const worktree of [applied, moved]) await erase(worktree)
  expect(sh('git branch --format="%(refname:short) %(subject)" --list "warrant/*"')).toBe(
    'warrant/moved files\nwarrant/moved-thread own\n',
  )
})

test("only Warrant's own worktree is removed, even if deleted by hand, and only a branch without work is forgotten", async () => {
  const { checkout, sh, start, inside, at, exists, erase } = repositoryWith()
  const [idle, busy] = [await start('idle'), await start('busy')]
  sh('git worktree add -q ~/theirs')
  for (const path of [at('~/theirs'), checkout.root])
    await expect(removeWorktree(checkout, { ...idle, path })).rejects.toThrow('not the worktree that Warrant')
  inside(busy, 'git switch -q --detach; echo work > file; git add file; git commit -qm work')
  fs.rmSync(busy.path, { recursive: true })
  await removeWorktree(checkout, busy)
  await restoreWorktree(checkout, busy)
  expect(inside(busy, 'cat file; git status -s')).toBe('work\n')

  for (const worktree of [idle, busy]) await erase(worktree)
  expect(sh('git for-each-ref --format="%(refname)" refs/warrant refs/heads/warrant')).toBe('refs/heads/warrant/busy\n')
  expect([exists('~/theirs/README.md'), exists('~/.warrant/worktrees')]).toEqual([true, false])
})

test('a sparse partial clone gives a worktree as sparse, which lands, is archived and comes back', async () => {
  const { checkout, sh, start, inside, own, landWork } = repositoryWith({
    'in/a': 'a\n',
    'out/b': 'b\n',
    'out/c': 'c\n',
  })
  sh(`git config uploadpack.allowFilter true; mv .git ~/origin.git; rm -r *
    git clone -q --filter=blob:none --sparse file://$HOME/origin.git .; git sparse-checkout set in`)
  const worktree = await start()
  expect([inside(worktree, 'ls -d */; git status -s'), await own(worktree)]).toEqual(['in/\n', []])
  inside(worktree, 'echo own > in/a; git commit -qam own; echo more > in/more')
  await removeWorktree(checkout, worktree)
  await restoreWorktree(checkout, worktree)
  sh(`git clone -q ~/origin.git ~/other; (cd ~/other; echo new | tee out/b out/new in/new; git add .; git commit -qm new)
    git -C ~/origin.git fetch -q -u ~/other main:main; git pull -q`)
  await landWork(worktree, 'merge')
  const look = 'ls -d */*; git status -s; git ls-tree -r --name-only HEAD out'
  const shown = 'in/a\nin/more\nin/new\nout/b\nout/c\nout/new\n'
  expect([sh(look), inside(worktree, look), await own(worktree)]).toEqual([shown, shown, []])
})

test('each path has the time of the latest commit that touched it', async () => {
  const { checkout, sh, at } = repositoryWith()
  const commit = (seconds: number) => `git add .; GIT_COMMITTER_DATE="@${seconds} +0000" git commit -qm ${seconds}`
  sh(`mkdir lib; echo 1 | tee lib/a lib/old; ${commit(4e9)}; echo 2 | tee lib/a $'lib/\\nb'; ${commit(4e9 + 10)}
    echo 3 > lib/a; ${commit(4e9 + 20)}`)
  const times = await lastCommitted({ ...checkout, root: at('lib') }, ['a', '\nb', 'old'], (4e9 + 5) * 1000)
  expect(Object.fromEntries(times)).toEqual({ a: (4e9 + 20) * 1000, '\nb': (4e9 + 10) * 1000 })
  expect((await lastCommitted({ ...checkout, root: at('~') }, ['a'], 0)).size).toBe(0)
})
