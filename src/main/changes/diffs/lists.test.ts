import { readFileSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { limits } from '../../../shared/limits.ts'
import { numbered, reviewed } from './lists.test.fixture.ts'

const png = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
)
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')
const listOf = (world, edits) => world.lists.ofEdits([{ snapshots: world.snapshots, edits }], world.project)

test('a list gives each file its kind, counts, mode and content, and pairs renames', async () => {
  const world = reviewed({ old: numbered(20), gone: 'a\n', run: 'b\n', wide: utf16('a\r\nb\r\n') })
  const edits = await world.editsOf(() => {
    world.sh('mv old new && echo more >> new && rm gone && chmod +x run && ln -s run link && seq 30000 > long')
    world.write('picture.dat', png)
    world.write('odd\t"name\n.png', '\0\x01')
    world.write('wide', utf16('a\r\né\r\n'))
    world.write('vast', Buffer.alloc(limits.snapshotFile + 1))
  })
  const list = await listOf(world, edits)
  expect(list).toMatchObject({ total: 9, added: 30_003, removed: 2, problem: null })
  expect(list.files).toMatchObject([
    { path: 'gone', kind: 'delete', removed: 1 },
    { path: 'link', kind: 'add', content: 'text' },
    { path: 'long', content: 'huge' },
    { path: 'new', renamedFrom: 'old', kind: 'update', added: 1 },
    { path: 'odd\t"name\n.png', content: 'binary' },
    { path: 'picture.dat', content: 'image' },
    { path: 'run', modes: { from: 'file', to: 'executable' } },
    { path: 'vast', content: 'huge' },
    { path: 'wide', content: 'text', added: 1, removed: 1 },
  ])
  const read = (name) => world.lists.read(list.files.find(({ path }) => path === name).id)
  expect(await read('picture.dat')).toEqual({
    hunks: [],
    before: null,
    after: { bytes: png.length, image: `data:image/png;base64,${png.toString('base64')}` },
  })
  expect((await read('wide')).hunks).toEqual([{ oldStart: 1, newStart: 1, lines: [' a', '-b', '+é'] }])
  expect((await read('link')).hunks).toEqual([{ oldStart: 0, newStart: 1, lines: ['+run', '\\'] }])
  expect((await listOf(world, edits)).files).toEqual(list.files)
  await world.revert(list.files[7].id)
  expect(world.sh('ls')).not.toContain('vast')
  await expect(world.lists.read('other')).rejects.toThrow('no longer in a list')
})

test('repeated edits show as their net change, which is uncertain if one of them is', async () => {
  const world = reviewed()
  const first = await world.editsOf(() => world.sh('echo 1 > kept; echo 1 > brief'))
  const second = await world.editsOf(() => world.sh('echo 2 >> kept; rm brief'))
  const edits = [...first, ...second.map((edit) => ({ ...edit, certain: false }))]
  expect((await listOf(world, edits)).files).toMatchObject([{ path: 'kept', kind: 'add', added: 2, certain: false }])
  const elsewhere = await world.lists.ofEdits([{ snapshots: world.snapshots, edits }], world.at('../other'))
  expect(elsewhere.files).toMatchObject([{ path: world.at('kept') }])
})

test('git runs as often for many files as for one, and never for none', async () => {
  const world = reviewed()
  const edits = await world.editsOf(() =>
    world.sh(`for n in $(seq ${limits.listedFiles + 5}); do echo same > f$n; done`),
  )
  const git = vi.spyOn(world.snapshots, 'git')
  await listOf(world, [])
  expect(git).not.toHaveBeenCalled()
  await listOf(world, edits.slice(0, 1))
  const forOne = git.mock.calls.length
  const { files, total, added } = await listOf(world, edits)
  expect(git).toHaveBeenCalledTimes(2 * forOne)
  expect([files.length, total, added]).toEqual([limits.listedFiles, edits.length, edits.length])
})

test.for([0, 1, 2])('reverting hunk %i restores its bytes and leaves the others', async (hunk) => {
  const middle = numbered(9, '\r\n')
  const content = (parts) => Buffer.from(parts.join(middle), 'latin1')
  const [old, now] = [
    ['', 'caf\xe9\r\n\n', 'end'],
    ['@@ -1 +1 @@\n', '\xff\rx\n', 'end\n'],
  ]
  const world = reviewed({ file: content(old) })
  const [{ id }] = (await listOf(world, await world.editsOf(() => world.write('file', content(now))))).files
  expect((await world.lists.read(id)).hunks).toHaveLength(3)
  await world.revert(id, hunk)
  expect(readFileSync(world.at('file'))).toEqual(content(now.with(hunk, old[hunk])))
  await expect(world.revert(id, 3)).rejects.toThrow('no such hunk')
})

test('a hunk of a renamed file goes back in place, and the whole file goes back to its old name', async () => {
  const world = reviewed({ old: numbered(20) })
  world.sh('mv old new && echo more >> new')
  await world.revert((await world.idsOf('new'))[0], 0)
  expect([world.read('new'), world.exists('old')]).toEqual([numbered(20), false])
  await world.revert((await world.idsOf('new'))[0])
  expect(world.sh('git status --short')).toBe('')
})
