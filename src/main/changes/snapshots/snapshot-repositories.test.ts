import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { basename, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { projectWith, summary } from './project.test.fixture.ts'

test('a folder has one snapshot repository, by whatever name', () => {
  const { snapshotRepositories, snapshots, path } = projectWith({ self: '-> .' })
  expect(snapshotRepositories.of(path('self'))).toBe(snapshots)
})

test('a drop frees what only its keepers kept', async () => {
  const { snapshotRepositories, snapshots, capture, write } = projectWith({ shared: 'both' })
  write('big', randomBytes(500_000))
  await snapshots.keep(await capture(null), 'old')
  const gone = await snapshots.store(Buffer.from('old'), 'old')
  const stays = await snapshots.store(Buffer.from('new'), 'new')
  const unkept = await snapshots.store(Buffer.from('just now'), null)
  write('big', 'small')
  const first = await capture('new')
  write('shared', 'changed')
  const second = await capture('new')

  const before = await snapshotRepositories.bytes()
  await snapshotRepositories.drop(['old'])
  expect(before - (await snapshotRepositories.bytes())).toBeGreaterThan(490_000)
  await expect(snapshots.read(gone)).rejects.toThrow(/gone/)
  const [edit] = await snapshots.diff(first, second)
  const contents = await snapshots.readAll([stays, unkept, edit.before.blob])
  expect([...contents.values()].map(String)).toEqual(['new', 'just now', 'both'])
})

test('a snapshot repository without owners is deleted, unless some process watches it', async () => {
  const { snapshotRepositories, snapshots, capture, captured, open, editsOf } = projectWith({ a: '' })
  const stop = snapshots.watch(() => {})
  const snapshot = await capture()
  await open().drop(['turn'])
  expect(String(await snapshots.git(['ls-tree', '--name-only', snapshot.tree]))).toBe('a\n')
  expect(summary(await editsOf('touch b'))).toEqual({ b: 'absent > file' })
  stop()
  await snapshotRepositories.drop(['turn'])
  expect(await snapshotRepositories.bytes()).toBe(0)
  expect(await captured()).toEqual(['a', 'b'])
})

test('captures and drops that share the store leave each other whole', async () => {
  const { open, root, write } = projectWith()
  const work = async (name) => {
    const snapshotRepositories = open()
    const snapshots = snapshotRepositories.of(root)
    for (const round of [1, 2, 3]) {
      write(name, `${name}${round}`)
      const { tree } = await snapshots.capture({ owner: `${name}${round}` })
      await snapshotRepositories.drop([`${name}${round - 1}`])
      expect(String(await snapshots.git(['show', `${tree}:${name}`]))).toBe(`${name}${round}`)
    }
  }
  await Promise.all(['a', 'b', 'c'].map(work))
})

test('what a killed process left behind blocks nothing', async () => {
  const { capture, captured, warrantHome, objectStore, write } = projectWith({ a: '' })
  await capture()
  const script = `const { withLock } = await import(process.argv[1])
    await withLock(process.argv[2], () => new Promise(() => { console.log('held'); process.stdin.resume() }))`
  const lock = join(warrantHome.file('locks'), `${basename(objectStore())}.use`)
  const child = spawn(process.execPath, [
    '--input-type=module',
    '-e',
    script,
    join(import.meta.dirname, '../../system/file-lock.ts'),
    lock,
  ])
  onTestFinished(() => void child.kill())
  await once(child.stdout, 'data')
  fs.writeFileSync(join(objectStore(), 'index.lock'), '')
  fs.writeFileSync(join(objectStore(), 'index'), 'torn')
  write('b', '')
  const waiting = captured()
  child.kill('SIGKILL')
  expect(await waiting).toEqual(['a', 'b'])
})
