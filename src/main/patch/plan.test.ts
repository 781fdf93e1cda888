import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { folderWith, update } from './folder.test.fixture.ts'

const add = (name, line = 'new') => `*** Add File: ${name}\n+${line}`
const remove = (name) => `*** Delete File: ${name}`
const move = (name, to, chunks = '') => update(name, `*** Move to: ${to}\n${chunks}`)

describe('sections act in order', () => {
  test.each([
    ['an update sees the one before', { f: 'a\n' }, [update('f', '-a\n+b'), update('./f')], { f: 'B\n' }],
    ['a new file can be updated', {}, [add('f', 'b'), update('f')], { f: 'B\n' }],
    ['a deleted file can be added again', { f: 'old\n' }, [remove('f'), add('f')], { f: 'new\n' }],
    ['a file can move onto a deleted one', { f: '1', g: '2' }, [remove('g'), move('f', 'g')], { g: '1' }],
    ['files can swap', { f: '1', g: '2' }, [move('f', 't'), move('g', 'f'), move('t', 'g')], { f: '2', g: '1' }],
    ['a file can give way to a folder', { f: '1' }, [remove('f'), add('f/g')], { f: '/', 'f/g': 'new\n' }],
    ['a move to the same name is an update', { f: 'b\n' }, [move('f', './f', '-b\n+B')], { f: 'B\n' }],
    [
      'a deleted link no longer leads anywhere',
      { l: '-> d', 'd/f': 'old' },
      [remove('l'), add('l/f')],
      { d: '/', 'd/f': 'old', l: '/', 'l/f': 'new\n' },
    ],
    ['a moved link leads on', { l: '-> f', f: 'b\n' }, [move('l', 'm'), update('m')], { m: '-> f', f: 'B\n' }],
  ])('%s', async (_, before, sections, after) => {
    expect(await folderWith(before).apply(sections.join('\n'))).toEqual(after)
  })

  test.each([
    ['adding over a file', add('f'), /Cannot write f: that file already exists/],
    ['adding over a dangling link', add('dangling'), /already exists/],
    ['adding a file twice', `${add('n')}\n${add('n')}`, /already exists/],
    ['adding over a new folder', `${add('n/a')}\n${add('n')}`, /a folder has that name/],
    ['adding below a file', add('f/a/b'), /f is a file, not a folder/],
    ['adding a folder', add('n/'), /names a folder/],
    ['moving over a file', move('f', 'd/g'), /Cannot move f to d\/g: that file already exists/],
    ['moving a file onto itself', move('f', 'f'), /onto itself/],
    ['updating a missing file', update('n'), /Cannot update n: .* does not exist/],
    ['updating a deleted file', `${remove('f')}\n${update('f')}`, /does not exist/],
    ['deleting a folder', remove('d'), /is a folder/],
    ['a loop of links', update('loop'), /loop of symbolic links/],
    ['a name that is too long', add('n'.repeat(300)), /name too long/],
  ])('refuses %s', async (_, sections, message) => {
    const folder = folderWith({ f: 'b\n', 'd/g': 'b\n', dangling: '-> nowhere', loop: '-> loop' })
    expect(await folder.refusalOf(sections)).toMatch(message)
  })
})

describe('links and modes', () => {
  test.each([
    ['an update edits the target', update('l'), { l: '-> f', f: 'B\n' }],
    ['a delete removes the link', remove('l'), { f: 'b\n' }],
    ['a move renames the link', move('l', 'm'), { m: '-> f', f: 'b\n' }],
    ['a move with chunks does both', move('l', 'm', '-b\n+B'), { m: '-> f', f: 'B\n' }],
  ])('through a symbolic link, %s', async (_, sections, after) => {
    expect(await folderWith({ l: '-> f', f: 'b\n' }).apply(sections)).toEqual(after)
  })

  test('hard links stay one file, even when a patch edits it under both names', async () => {
    const folder = folderWith({ f: 'a\nb\n' })
    fs.linkSync(folder.path('f'), folder.path('g'))
    expect(await folder.apply(`${update('f')}\n${move('g', 'h', '-a\n+A')}`)).toEqual({ f: 'A\nB\n', h: 'A\nB\n' })
    expect(fs.statSync(folder.path('f')).nlink).toBe(2)
  })

  test.each([
    ['an update', update('f'), 'f'],
    ['a move', move('f', 'd/g', '-b\n+B'), 'd/g'],
    ['deleting and adding', `${remove('f')}\n${add('f')}`, 'f'],
  ])('the mode survives %s', async (_, sections, name) => {
    const folder = folderWith({ f: 'b\n' })
    fs.chmodSync(folder.path('f'), 0o770)
    await folder.apply(sections)
    expect(fs.statSync(folder.path(name)).mode & 0o777).toBe(0o770)
  })
})

describe('what may be patched', () => {
  test('the check gets every real path, and planning writes nothing', async () => {
    const folder = folderWith({ 'real/f': 'b\n', 'real/old': '', via: '-> real', link: '-> real/f', gone: '-> real' })
    const before = folder.contents()
    const checked = new Set()
    const sections = [update('link'), remove('gone'), move('via/old', 'moved'), add('via/a/b/new')]
    await folder.plan(sections.join('\n'), (path) => checked.add(path))
    const names = ['real/f', 'gone', 'real/old', 'moved', 'real/a/b/new', 'real/a/b', 'real/a']
    expect(checked).toEqual(new Set(names.map(folder.path)))
    expect(folder.contents()).toEqual(before)
  })

  test('a refusal by the check comes before anything is told about the file', async () => {
    const refusal = new Refusal('Not granted.')
    const refuse = () => {
      throw refusal
    }
    for (const sections of [update('f'), update('missing'), add('f'), remove('f')]) {
      await expect(folderWith({ f: 'private\n' }).plan(sections, refuse)).rejects.toBe(refusal)
    }
  })

  test.each([
    update('.git/config'),
    update('settings'),
    remove('.git/config'),
    add('.git/hooks/pre-commit'),
    add('.git/commondir'),
    add('.git/modules/lib/config'),
    add('nested/.GIT/config'),
    add('nested/.git'),
    move('f', '.git/config.worktree'),
  ])("git's hooks and config are refused: %j", async (sections) => {
    const folder = folderWith({
      '.git/config': 'b\n',
      '.git/hooks': '-> ../scripts',
      settings: '-> .git/config',
      f: '',
    })
    expect(await folder.refusalOf(sections)).toContain("git's hooks or config")
  })

  test('files that only resemble those are patched', async () => {
    const names = ['.git/info/exclude', '.github/config', 'hooks/config', '.gitignore']
    expect(Object.keys(await folderWith({ '.git/HEAD': '' }).apply(names.map((name) => add(name)).join('\n')))).toEqual(
      expect.arrayContaining(names),
    )
  })

  test('a FIFO and a file past the limit are refused', async () => {
    const folder = folderWith({ big: '' })
    execFileSync('mkfifo', [folder.path('fifo')])
    fs.truncateSync(folder.path('big'), limits.patchedFile + 1)
    await expect(folder.plan(update('fifo'))).rejects.toThrow('not a regular file')
    await expect(folder.plan(update('big'))).rejects.toThrow('larger than the limit of 50 MB')
  })

  test('a file of too many lines is refused', async () => {
    await expect(folderWith({ f: '\n'.repeat(5_000_001) }).plan(update('f'))).rejects.toThrow('5 million lines')
  })

  test('a patch that names large files over and over is refused', async () => {
    const folder = folderWith({ f: '' })
    fs.truncateSync(folder.path('f'), limits.patchedFile)
    await expect(folder.plan(`${move('f', 'g')}${move('g', 'f')}`.repeat(3))).rejects.toThrow('add up to more than')
  })
})

describe('the listed changes', () => {
  test('show what will really happen, and to which file', async () => {
    const outside = folderWith()
    const folder = folderWith({ f: '1\r\n2\r\n3\r\n4\r\n  b\r\n', l: '-> f', old: 'x\n', image: '\0\n', m: '' })
    const sections = [update('l'), remove('old'), remove('image'), move('m', 'd/m'), add(outside.path('n'))]
    const change = (path, kind, added, removed, diff, movedTo = null) => {
      return { path, kind, movedTo, added, removed, diff, cut: false }
    }
    expect((await folder.plan(sections.join('\n'))).changes).toEqual([
      change('f', 'update', 1, 1, '@@ -2,4 +2,4 @@\n 2\n 3\n 4\n-  b\n+B\n'),
      change('old', 'delete', 0, 1, '@@ -1,1 +0,0 @@\n-x\n'),
      change('image', 'delete', 0, 0, ''),
      change('m', 'update', 0, 0, '', 'd/m'),
      change(outside.path('n'), 'add', 1, 0, '@@ -0,0 +1,1 @@\n+new\n'),
    ])
  })

  test('number a later hunk by the lines added before it', async () => {
    const folder = folderWith({ f: `a\n${'-\n'.repeat(10)}b\n` })
    const { changes } = await folder.plan(update('f', ' a\n+1\n+2\n@@\n-b'))
    expect(changes[0].diff.match(/^@@.*/gm)).toEqual(['@@ -1,4 +1,6 @@', '@@ -9,4 +11,3 @@'])
  })

  test('are cut across the whole patch, with their counts complete', async () => {
    const lines = Array(20_000).fill('123456').join('\n+')
    const { changes } = await folderWith().plan(['a', 'b', 'c'].map((name) => add(name, lines)).join('\n'))
    expect(changes.map(({ cut }) => cut)).toEqual([false, true, true])
    expect(changes.map(({ added }) => added)).toEqual([20_000, 20_000, 20_000])
    expect(changes.map(({ diff }) => diff).join('').length).toBeLessThanOrEqual(limits.shownDiffChars)
  })
})
