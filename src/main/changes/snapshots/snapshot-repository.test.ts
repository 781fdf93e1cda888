import fs from 'node:fs'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Refusal } from '../../../shared/errors.ts'
import { limits } from '../../../shared/limits.ts'
import { projectWith, summary } from './project.test.fixture.ts'
import { Snapshot } from './snapshot.ts'

const HUGE = `truncate -s ${limits.snapshotFile + 1}`

test('bytes are kept as they are, and nothing that a repository names is run or written', async () => {
  const content = '$Id: x $\r\nb\n\xe9'
  const { sh, write, snapshots, editsOf, contents } = projectWith({
    '.gitattributes': '* text eol=lf ident filter=f\n',
  })
  sh(`git init -q; git add .; git config --global core.autocrlf true
    for scope in --global --local; do git config $scope filter.f.clean 'touch ran'; git config $scope core.fsmonitor 'touch ran'; done`)
  write('.gitignore', '*.log')
  write('a.log', '')
  write('sub/.gitattributes', '* working-tree-encoding=UTF-16\n')
  const before = contents()
  const [edit] = await editsOf(() => write('sub/a', content))
  expect((await snapshots.read(edit.after.blob)).toString('latin1')).toBe(content)
  expect(contents()).toEqual({ ...before, 'sub/a': content })
})

test('modes, links and odd names are captured, and special files are not', async () => {
  const names = ['-rf', ':(glob)*', ':x', 'a\nb', ' é ', '"q"', 'back\\slash', '[a]/*', 'git~1', '__proto__']
  const { editsOf, write, path } = projectWith({ run: '', pipe: '' })
  const added = await editsOf(() => names.forEach((name) => write(name, name)))
  expect(added.map((edit) => edit.path)).toEqual(names.toSorted())
  const removed = await editsOf(() => names.forEach((name) => fs.rmSync(path(name))))
  expect(removed.map(({ after }) => after)).toEqual(names.map(() => 'absent'))
  expect(
    summary(await editsOf('chmod +x run; ln -s /etc link; rm pipe; mkfifo pipe other; ln -s x .gitmodules')),
  ).toEqual({
    run: 'file > executable',
    link: 'absent > link',
    pipe: 'file > absent',
    '.gitmodules': 'absent > link',
  })
})

test('nested repositories and submodules are plain files', async () => {
  const { sh, captured, editsOf } = projectWith({ 'inner/a': '', 'inner/t.log': '', '.gitignore': '*.log' })
  sh('git init -q; cd inner; git init -q; git add .; git commit -qm a; cd ..')
  sh('git -c protocol.file.allow=always submodule -q add ./inner module; git init -q empty')
  expect(await captured()).toEqual(['.gitignore', '.gitmodules', 'inner/a', 'inner/t.log', 'module/a', 'module/t.log'])
  expect(summary(await editsOf('echo x > module/a; touch inner/b empty/c'))).toEqual({
    'module/a': 'file > file',
    'inner/b': 'absent > file',
    'empty/c': 'absent > file',
  })
})

test('every kind of ignore file counts, in a linked worktree too, except for tracked files', async () => {
  const { sh, captured, snapshotRepositories, path } = projectWith({
    'main/.gitignore': 'out/\n',
    'main/out/deep/tracked': '',
  })
  sh(`cd main; git init -q; git add -f .; git commit -qm a; git worktree add -q ../linked
    echo /excluded > .git/info/exclude; echo global > ~/ignore; git config --global core.excludesFile '~/ignore'
    cd ../linked; touch excluded global out/deep/built plain`)
  expect(await captured(snapshotRepositories.of(path('linked')))).toEqual(['.gitignore', 'out/deep/tracked', 'plain'])
  sh('cd linked; git rm -q --cached out/deep/tracked; git add -f global')
  expect(await captured(snapshotRepositories.of(path('linked')))).toEqual(['.gitignore', 'global', 'plain'])
})

test("a subfolder follows its repository's patterns, unless they ignore all of it", async () => {
  const files = { '.gitignore': '/app/x\n/private\n', 'app/x': '', 'app/y': '', 'private/z': '' }
  const { sh, captured, snapshotRepositories, path } = projectWith(files)
  sh('git init -q')
  expect(await captured(snapshotRepositories.of(path('app')))).toEqual(['y'])
  expect(await captured(snapshotRepositories.of(path('private')))).toEqual(['z'])
})

test("Warrant's own data is left out, but a sample inside it is captured", async () => {
  const { captured, snapshotRepositories, path } = projectWith({ a: '', 'data/home/samples/one/b': '' }, 'data/home')
  expect(await captured()).toEqual(['a'])
  expect(await captured(snapshotRepositories.of(path('data/home/samples/one')))).toEqual(['b'])
})

test('an edit that keeps the size and the modification time is seen', async () => {
  const { editsOf, sh } = projectWith({ a: '0' })
  sh('touch -d 2001-01-01 a')
  for (const digit of [1, 2, 3]) {
    expect(summary(await editsOf(`printf ${digit} > a; touch -d 2001-01-01 a`))).toEqual({ a: 'file > file' })
  }
})

test('files, folders and links can take each other’s places', async () => {
  const { editsOf } = projectWith({ a: '1', 'b/x': '2', 'c/x': '3', 'd/x': '4' })
  expect(summary(await editsOf('rm -r a b c; mkdir -p a/y; touch a/y/z b; ln -s d c'))).toEqual({
    a: 'file > absent',
    'a/y/z': 'absent > file',
    b: 'absent > file',
    'b/x': 'file > absent',
    c: 'absent > link',
    'c/x': 'file > absent',
  })
})

test('a change of ignore rules changes no file, and ignored files are kept unless tools rebuild them', async () => {
  const files = { '.gitignore': '.env\nold/', '.env': 's', 'old/a': 'a', 'new/b': 'b', 'node_modules/x/c': 'c' }
  const { editsOf, captured } = projectWith(files)
  expect(summary(await editsOf('printf "new\\nnode_modules" > .gitignore'))).toEqual({ '.gitignore': 'file > file' })
  expect(await editsOf('echo more | tee new/b node_modules/x/c')).toMatchObject([{ path: 'new/b', ignored: true }])
  expect(await captured()).toEqual(['.env', '.gitignore', 'old/a'])
})

test('a file that is moved into view from where no snapshot looks is no add', async () => {
  const { editsOf } = projectWith({ '.gitignore': 'node_modules', 'node_modules/mine': 'only copy', a: 'a' })
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 1000 })
  onTestFinished(() => void vi.useRealTimers())
  expect(summary(await editsOf('mv node_modules/mine mine; mv a b'))).toEqual({
    mine: 'uncaptured > file',
    a: 'file > absent',
    b: 'absent > file',
  })
})

test('large files are kept in pieces, and a new version adds only what changed', async () => {
  const { editsOf, sh, undo, objectStore } = projectWith({ grows: 'small' })
  sh(`head -c ${limits.snapshotFile + 1} /dev/urandom | tee shrinks changes > goes`)
  const before = sh('cksum *')
  const edits = await editsOf(`${HUGE} grows comes; : > shrinks; echo >> changes; rm goes`)
  expect(Object.keys(summary(edits))).toEqual(['changes', 'comes', 'goes', 'grows', 'shrinks'])
  await undo(edits)
  expect(sh('cksum *')).toBe(before)
  expect(Number(sh(`du -sm ${objectStore()} | cut -f1`))).toBeLessThan(16)
})

test('a large file changes the name of the files that a verdict is about, unless it is ignored or live', async () => {
  const { sh, snapshots } = projectWith({ '.gitignore': 'data' })
  const nameAfter = async (command) => (sh(command), (await snapshots.capture({ owner: 'turn' })).tree)
  const first = await nameAfter(`${HUGE} fixture data dev.sqlite`)
  expect(await nameAfter('echo | tee -a data dev.sqlite')).toBe(first)
  expect(await nameAfter('echo >> fixture')).not.toBe(first)
})

test('what there is no room for is named, and a file that outgrows the room still goes back', async () => {
  const { editsOf, sh, snapshots, warrantHome, undo } = projectWith({
    '.gitignore': 'data',
    notes: 'mine',
    'data/a': 'a',
  })
  fs.mkdirSync(warrantHome.root, { recursive: true })
  fs.writeFileSync(warrantHome.file('config.toml'), 'storage_limit_mb = 1')
  sh('truncate -s 17M data/vast')
  const edits = await editsOf('truncate -s 17M notes')
  expect(snapshots.unkept.map(({ path }) => path).toSorted()).toEqual(['data/vast', 'notes'])
  await undo(edits)
  expect(sh('cat notes')).toBe('mine')
})

test('included files count among the project’s from then on, though ignored', async () => {
  const { editsOf, captured, snapshots } = projectWith({ '.gitignore': 'out', 'out/a': '', 'out/b': '' })
  expect(await captured(snapshots, ['out/a', 'out/new/c', '../x', '.git/config'])).toEqual(['.gitignore', 'out/a'])
  await editsOf('echo >> .gitignore; cd out; mkdir new; echo x | tee a b new/c new/d')
  expect(await captured()).toEqual(['.gitignore', 'out/a', 'out/new/c'])
})

test('a snapshot is small, plain JSON, also of an empty folder', async () => {
  const snapshot = await projectWith().capture()
  expect(Snapshot.parse(JSON.parse(JSON.stringify(snapshot)))).toEqual(snapshot)
  expect(JSON.stringify(snapshot).length).toBeLessThan(200)
})

test('too many files and a missing folder are refused with the cause', async () => {
  const { capture, captured, sh, snapshotRepositories, path } = projectWith({ a: '', b: '' })
  const { snapshotFiles } = limits
  onTestFinished(() => void Object.assign(limits, { snapshotFiles }))
  Object.assign(limits, { snapshotFiles: 2 })
  await capture()
  sh('touch c')
  await expect(capture()).rejects.toThrow(/more than 2 files/)
  sh('rm a')
  expect(await captured()).toEqual(['b', 'c'])
  const missing = snapshotRepositories.of(path('gone')).capture({ owner: null })
  await expect(missing).rejects.toThrow(Refusal)
  await expect(missing).rejects.toThrow(/no such file/)
})
