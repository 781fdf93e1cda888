import fs from 'node:fs'
import { expect, test } from 'vitest'
import { forgetWorktree, lossesOf, removeWorktree, restoreWorktree } from './archive.ts'
import { copyIgnored } from './copy.ts'
import { branchesOf, branchOff, createWorktree } from './create.ts'
import { lastCommitted } from './last-committed.ts'
import { repositoryWith, saveWork } from './project.test.fixture.ts'

test('a folder says why it can have no worktree', async () => {
  const { site, sh, at } = repositoryWith({ 'lib/a': 'a' })
  sh('git branch other; git init -q ~/empty; mkdir ~/plain ~/borrowing; echo "gitdir: $PWD/.git" > ~/borrowing/.git')
  expect(await branchesOf(site)).toEqual({ problem: null, current: 'main', names: ['main', 'other'] })
  const problemOf = async (folder: string) => (await branchesOf({ ...site, home: at(folder) })).problem
  expect(await problemOf('lib')).toContain('would show all of')
  expect(await problemOf('~/empty')).toContain('no commit yet')
  expect(await problemOf('~/plain')).toContain('not in a git repository')
  expect(await problemOf('~/borrowing')).toContain("not this folder's own repository")
  expect(await problemOf('~/missing')).toContain('Cannot open')
})

test('the scratch folder of an action that was cut off long ago is removed, and that of one under way is not', async () => {
  const { start, sh } = repositoryWith({ a: 'a' })
  sh('mkdir -p ~/.warrant/git-scratch; cd ~/.warrant/git-scratch; mkdir git-old git-new; touch -t 202001010000 git-old')
  await start()
  expect(sh('ls ~/.warrant/git-scratch')).toBe('git-new\n')
})

test('a worktree starts from the present files or a branch, and a fork from a worktree, touching neither', async () => {
  const { site, sh, start, inside, checkout, own, pathFor } = repositoryWith({ a: 'a', b: 'b', '.gitignore': '.env' })
  sh('echo staged > a; git add a; echo edited > a; rm b; echo new > "-n ü"; echo secret > .env')
  const before = checkout()
  const worktree = await start('Fix the café!')
  expect(worktree).toMatchObject({ branch: 'warrant/fix-the-cafe', target: 'main', carries: true, state: 'new' })
  expect(inside(worktree, 'cat a ./-n*; git status -s; test ! -e b -a ! -e .env')).toBe('edited\nnew\n')
  expect(await own(worktree)).toEqual([])

  const plain = await start('fix the cafe', { kind: 'branch', name: 'main' })
  expect(plain).toMatchObject({ branch: 'warrant/fix-the-cafe-2', carries: false })
  expect(inside(plain, 'cat a b')).toBe('ab')

  inside(worktree, 'echo 1 > one; git add one; git commit -qm one; echo 2 > two')
  const fork = await branchOff(site, worktree, { path: pathFor('fork'), name: 'fork' })
  expect(fork).toMatchObject({ base: worktree.base, carries: true, branch: 'warrant/fork' })
  expect(await own(fork)).toEqual(['one', 'two'])
  expect(inside(fork, 'git log -1 --format=%s')).toBe('one\n')
  expect(inside(worktree, 'git status -s')).toBe('?? two\n')
  expect(checkout()).toEqual(before)
})

test('many worktrees are made at once, and one that fails leaves nothing behind', async () => {
  const { site, sh, start, pathFor, exists } = repositoryWith({ a: 'only here' })
  const made = await Promise.all(
    Array.from({ length: 8 }, (_, at) =>
      createWorktree(site, { path: pathFor(`w${at}`), name: 'same', start: { kind: 'files' } }),
    ),
  )
  expect(new Set(made.map(({ branch }) => branch)).size).toBe(8)
  const state = () => sh('git for-each-ref; git worktree list; ls .git/worktrees ~/.warrant/git-scratch')
  const before = state()
  await expect(start('w0')).rejects.toThrow('exists already')
  await expect(start('x', { kind: 'branch', name: '--all' })).rejects.toThrow('no branch named')
  sh('rm -f .git/objects/$(git rev-parse HEAD:a | sed "s|..|&/|")')
  await expect(start('x', { kind: 'branch', name: 'main' })).rejects.toThrow('git failed')
  expect([state(), exists(pathFor('x'))]).toEqual([before, false])
})

test('the ignored files that the settings name are copied with their modes, and never through a link', async () => {
  const { site, sh, start, inside, exists } = repositoryWith({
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
  const { copied, missed } = await copyIgnored(site, worktree, patterns)
  expect(copied).toEqual(['.env', '.env.in', 'certs/current', 'certs/deep/key', 'config/a.local'])
  expect(missed.sort()).toEqual(['.env.out', 'config/app', 'loose', 'moved/c.local', 'none'])
  expect(inside(worktree, 'ls -l .env | cut -c-10; cat .env.in; readlink certs/current')).toBe(
    '-rw-------\n2\ndeep/key\n',
  )
  expect(exists('~/outside/c.local')).toBe(false)

  inside(worktree, 'echo A=2 > .env')
  expect(await copyIgnored(site, worktree, ['.env'])).toEqual({ copied: [], missed: [] })
  sh('truncate -s 201M certs/huge')
  await expect(copyIgnored(site, worktree, ['certs'])).rejects.toThrow('200 MB')
})

test('work is saved whatever the agent did to its branch and index, without an identity or a signature', async () => {
  const { site, sh, start, inside } = repositoryWith({ a: 'a\n', b: 'b\n', folder: '', 'file/x': '' })
  const worktree = await start()
  expect(await saveWork(site, worktree, 'Nothing')).toBe(worktree.base)
  inside(
    worktree,
    `echo mine > a; git commit -qam mine; git switch -qc side HEAD~; echo side > a; git commit -qam side
    git rebase warrant/task > /dev/null || true
    echo hidden > b; git update-index --assume-unchanged b; git update-index --split-index
    rm -r folder file; mkdir folder; echo x > folder/x; ln -s folder file; echo odd > $'\\xff'
    touch "$(git rev-parse --git-dir)/index.lock"`,
  )
  sh('printf "[commit]\\ngpgsign = true\\n[user]\\nuseConfigOnly = true\\n" > ~/.gitconfig')
  const saved = await saveWork(site, worktree, 'Saved')
  expect(sh(`git ls-tree -r --name-only ${saved}; git show ${saved}:b`)).toBe(
    'README.md\na\nb\nfile\nfolder/x\n"\\377"\nhidden\n',
  )
  expect(sh('git log -2 --format="%an %s" warrant/task')).toBe('Warrant Saved\nTest mine\n')
  expect(inside(worktree, 'git status')).toMatch(/^On branch warrant\/task\nnothing to commit/)
})

test('archived work survives the loss of its branch, and comes back with what git cannot hold', async () => {
  const { site, sh, start, inside, at, exists, own } = repositoryWith({
    'src/a': 'a',
    '.gitignore': '.env\nnode_modules\nbuild\n',
  })
  sh('git init -q ~/lib; git -C ~/lib commit -qm lib --allow-empty')
  sh('git -c protocol.file.allow=always submodule add -q ~/lib lib; git commit -qm lib; echo dirty > draft')
  const worktree = await start()
  inside(
    worktree,
    `echo work > src/a; mkdir -p node_modules/x build new; touch node_modules/x/y; truncate -s 11M build/big
    echo A=2 > new/.env; git init -q nested; echo inner > nested/file; git init -q src
    git -c protocol.file.allow=always submodule update -q --init; git -C lib commit -qm inside --allow-empty`,
  )
  expect(await lossesOf(site, worktree)).toEqual({ unmerged: 1, ignored: ['build', 'node_modules'] })
  await removeWorktree(site, worktree, at('~/kept'))
  expect(sh('ls ~/.warrant/worktrees; git worktree list | wc -l; git show warrant/task:src/a')).toBe('1\nwork\n')

  sh('git branch -qD warrant/task; git reflog expire --expire=now --all; git gc -q --prune=now')
  const back = await restoreWorktree(site, { ...worktree, state: 'removed' }, at('~/kept'))
  expect(back).toEqual(worktree)
  expect(inside(back, 'cat src/a draft new/.env nested/file; test -d src/.git; git -C lib log -1 --format=%s')).toBe(
    'work\ndirty\nA=2\ninner\ninside\n',
  )
  expect([await own(back), exists('~/kept')]).toEqual([['src/a'], false])
})

test("only Warrant's own worktree is removed, even if deleted by hand, and only a branch without work is forgotten", async () => {
  const { site, sh, start, inside, at, exists } = repositoryWith()
  const [idle, busy] = [await start('idle'), await start('busy')]
  sh('git worktree add -q ~/theirs; git worktree add -q ~/unplugged; rm -r ~/unplugged')
  for (const path of [at('~/theirs'), site.home]) {
    await expect(removeWorktree(site, { ...idle, path }, at('~/kept'))).rejects.toThrow('not the worktree that Warrant')
  }
  inside(busy, 'git switch -q --detach; echo work > file; git add file; git commit -qm work')
  fs.rmSync(busy.path, { recursive: true })
  for (const worktree of [idle, busy]) await removeWorktree(site, worktree, at('~/kept'))
  expect(sh('ls .git/worktrees')).toBe('theirs\nunplugged\n')

  const back = await restoreWorktree(site, busy, at('~/kept'))
  expect(inside(back, 'cat file')).toBe('work\n')
  await removeWorktree(site, back, at('~/kept'))
  for (const worktree of [idle, back]) await forgetWorktree(site, worktree)
  expect(sh('git for-each-ref --format="%(refname)" refs/warrant refs/heads/warrant')).toBe(
    `refs/heads/${back.branch}\n`,
  )
  expect(exists('~/theirs/README.md')).toBe(true)
})

test('each path has the time of the latest commit that touched it', async () => {
  const { site, sh, at } = repositoryWith()
  const commit = (seconds: number) => `git add .; GIT_COMMITTER_DATE="@${seconds} +0000" git commit -qm ${seconds}`
  sh(`mkdir lib; echo 1 | tee lib/a lib/old; ${commit(4e9)}; echo 2 | tee lib/a $'lib/\\nb'; ${commit(4e9 + 10)}
    echo 3 > lib/a; ${commit(4e9 + 20)}`)
  const times = await lastCommitted({ ...site, home: at('lib') }, ['a', '\nb', 'old'], (4e9 + 5) * 1000)
  expect(Object.fromEntries(times)).toEqual({ a: (4e9 + 20) * 1000, '\nb': (4e9 + 10) * 1000 })
  expect((await lastCommitted({ ...site, home: at('~') }, ['a'], 0)).size).toBe(0)
})
