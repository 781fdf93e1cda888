import fs from 'node:fs'
import { expect, onTestFinished, test, vi } from 'vitest'
import { isolatedGit } from '../../git/run.ts'
import { Journal } from '../../journal/journal.ts'
import { carryOut, numbered, projectWith, summary } from './project.test.fixture.ts'
import { netEdit } from './replay.ts'

vi.mock('../../git/run.ts', { spy: true })

const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')
const ENCODINGS = {
  crlf: (changes) => Buffer.from(numbered(changes, '\r\n')),
  unended: (changes) => Buffer.from(numbered(changes).trimEnd()),
  latin1: (changes) => Buffer.from(numbered(changes, '\xe9\n'), 'latin1'),
  little: (changes) => utf16(numbered(changes, '\u0a0a\u0100\n')),
  big: (changes) => utf16(numbered(changes, '\u0100\u0a0a\n')).swap16(),
}

test('an undo keeps later edits to the same file, byte for byte', async () => {
  const { editsOf, write, undo, path } = projectWith()
  const writeAll = (changes) => Object.entries(ENCODINGS).forEach(([name, encode]) => write(name, encode(changes)))
  writeAll({})
  const edits = await editsOf(() => writeAll({ 2: 'agent' }))
  writeAll({ 2: 'agent', 11: 'user' })
  await undo(edits)
  for (const [name, encode] of Object.entries(ENCODINGS))
    expect(fs.readFileSync(path(name))).toEqual(encode({ 11: 'user' }))
})

test('repeated edits are undone newest first, around what came between, and only once', async () => {
  const { editsOf, write, undo, contents } = projectWith({ a: numbered(), b: '0' })
  const first = await editsOf('sed -i.bak s/^2$/one/ a; rm a.bak; echo 1 > b')
  write('a', numbered({ 2: 'one', 8: 'user' }))
  const second = await editsOf('sed -i.bak s/one/two/ a; rm a.bak; echo 2 > b')
  await undo([...first, ...second])
  expect(contents()).toEqual({ a: numbered({ 8: 'user' }), b: '0' })
  expect(await undo([...first, ...second])).toEqual([])
})

test('a conflict names each file and changes nothing', async () => {
  const { editsOf, sh, plan, undo, refusalOf } = projectWith({
    line: 'a\n',
    binary: `\0${numbered()}`,
    gone: 'a',
    back: 'a',
    'd/x': 'x',
    f: 'f',
  })
  const edits = await editsOf('echo b | tee line gone added fine; echo b >> binary; rm -r back d f')
  sh(
    'echo c | tee line back added; (echo c; cat binary) > t; mv t binary; rm gone; ln -s "$HOME" d; mkdir f; touch f/mine',
  )
  const { conflicts } = await plan(edits)
  expect(conflicts.map(({ path }) => path).toSorted()).toEqual(['added', 'back', 'binary', 'd/x', 'f', 'gone', 'line'])
  expect(await refusalOf(() => undo(edits))).toMatch(/line: The same/)
})

test('paths that leave the folder or enter a repository are conflicts', async () => {
  const { plan, snapshots } = projectWith()
  const before = { mode: 'file', blob: await snapshots.store(Buffer.from('x'), null) }
  const paths = ['../x', '/x', '.git/config']
  const { conflicts, groups } = await plan(paths.map((path) => ({ path, before, after: 'absent' })))
  expect([conflicts.map(({ path }) => path), groups]).toEqual([paths, []])
})

test('what no snapshot holds is left alone', async () => {
  const { editsOf, plan, undo, contents } = projectWith({ '.gitignore': '*.pyc', 'a.pyc': 'old' })
  const edits = await editsOf('rm .gitignore; echo x > new; printf changed > a.pyc')
  expect((await plan(edits)).kept).toMatchObject([{ path: 'a.pyc' }])
  await undo(edits)
  expect(contents()).toEqual({ '.gitignore': '*.pyc', 'a.pyc': 'changed' })
})

test('modes are merged apart from content, and private files come back private', async () => {
  const { editsOf, sh, undo, modeOf, contents } = projectWith({
    run: 'a',
    text: 'a',
    key: 'k',
    'vault/x': 'x',
    tool: 't',
  })
  sh('chmod 640 run text; chmod 600 key; chmod 700 vault tool')
  const edits = await editsOf('chmod ug+x run; echo b > text; rm -r key vault tool')
  sh('printf user > run; chmod u+x text')
  await undo(edits)
  expect(['run', 'text', 'key', 'vault', 'tool'].map(modeOf)).toEqual(['640', '740', '600', '700', '700'])
  expect(contents()).toMatchObject({ run: 'user', text: 'a', key: 'k' })
})

test('swaps of files, folders and links are undone and redone', async () => {
  const { editsOf, undo, contents } = projectWith({ a: '1', 'b/x/y': '2', 'c/x': '3', 'd/x': '4', e: '-> a', f: '5' })
  const before = contents()
  const edits = await editsOf('rm -r a b c e f; mkdir -p a/y; touch a/y/z b e; ln -s d c; ln -s d/x f')
  const after = contents()
  const undone = await undo(edits)
  expect(contents()).toEqual(before)
  await undo(undone)
  expect(contents()).toEqual(after)
})

test('nothing is written through a hard link', async () => {
  const { editsOf, sh, undo, contents } = projectWith({ a: 'old' })
  const edits = await editsOf('printf new > a')
  sh('ln a ~/elsewhere')
  await undo(edits)
  expect([contents(), sh('cat ~/elsewhere')]).toEqual([{ a: 'old' }, 'new'])
})

test('only emptied folders that are new are removed', async () => {
  const { editsOf, sh, undo, contents, path } = projectWith()
  sh('mkdir old')
  const since = fs.statSync(path('old')).birthtimeMs
  await undo(await editsOf('mkdir -p old/new/deep; touch old/new/deep/a'), since)
  expect(contents()).toEqual({ old: '/' })
})

test('a plan is refused once a file has changed, or its folder has become a link', async () => {
  const { editsOf, sh, plan, refusalOf } = projectWith({ a: 'a', 'd/b': 'b', 'other/c': '' })
  const planned = await plan(await editsOf('printf x > a; rm d/b'))
  sh('printf y > a')
  expect(await refusalOf(() => carryOut(planned))).toMatch(/^a changed/)
  sh('printf x > a; rmdir d; ln -s other d')
  expect(await refusalOf(() => carryOut(planned))).toMatch(/^d\/b changed/)
})

test('a failure at the last file puts all the others back', async () => {
  const { editsOf, undo, refusalOf, modeOf, sh } = projectWith({ a: 'a', b: 'b', 'c/d': 'd', e: 'e', z: '-> a' })
  sh('chmod 644 e')
  const edits = await editsOf('echo x > a; rm -r b c z; mkdir b; touch b/x added; chmod 755 e')
  const link = vi.spyOn(Journal.prototype, 'link').mockRejectedValue(Object.assign(new Error(), { code: 'ENOSPC' }))
  onTestFinished(() => link.mockRestore())
  expect(await refusalOf(() => undo(edits))).toMatch(/no space left.*Nothing was changed/)
  expect(modeOf('e')).toBe('755')
})

test('many merged files take only a few processes', async () => {
  const { editsOf, write, undo, contents } = projectWith()
  const writeAll = (changes) =>
    Array.from({ length: 150 }, (_, at) => write(`f${at}`, numbered({ ...changes, 5: `${at}x` })))
  writeAll({})
  const edits = await editsOf(() => writeAll({ 1: 'agent' }))
  writeAll({ 1: 'agent', 9: 'user' })
  isolatedGit.mockClear()
  expect(await undo(edits)).toHaveLength(150)
  expect(isolatedGit.mock.calls.length).toBeLessThan(5)
  expect(contents().f7).toBe(numbered({ 5: '7x', 9: 'user' }))
})

test('a redo outlives the keeper of what was undone', async () => {
  const { editsOf, undo, snapshotRepositories, contents } = projectWith({ a: 'old', b: 'b' })
  const undone = await undo(await editsOf('printf new > a; rm b'))
  await editsOf('touch c')
  await snapshotRepositories.drop(['turn'])
  await undo(undone)
  expect(contents()).toEqual({ a: 'new', c: '' })
})

test('a net edit leaves out what others did in between', async () => {
  const { editsOf, write, snapshots } = projectWith()
  const step = (changes) => editsOf(() => write('a', numbered(changes)))
  const texts = async (edits) => {
    const { before, after } = await netEdit(snapshots, edits)
    return Promise.all(
      [before, after].map(async (state) => (state.blob ? String(await snapshots.read(state.blob)) : state)),
    )
  }
  const added = await step({})
  const first = await step({ 1: 'one' })
  await step({ 1: 'one', 5: 'user' })
  const second = await step({ 1: 'one', 5: 'user', 9: 'two' })
  const back = await step({ 5: 'user' })
  expect(await texts([...first, ...second])).toEqual([
    numbered({ 5: 'user' }),
    numbered({ 1: 'one', 5: 'user', 9: 'two' }),
  ])
  expect(await texts([...added, ...first, ...second])).toEqual(['absent', numbered({ 1: 'one', 9: 'two' })])
  expect(summary([await netEdit(snapshots, [...added, ...first])])).toEqual({ a: 'absent > file' })
  expect(await netEdit(snapshots, [...first, ...second, ...back])).toBeNull()
})
