import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { basename, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { projectWith, summary } from './project.test.fixture.ts'

test('a folder has one shadow, by whatever name', () => {
  const { shadows, shadow, path } = projectWith({ self: '-> .' })
  expect(shadows.of(path('self'))).toBe(shadow)
})

test('a drop frees what only its keepers kept', async () => {
  const { shadows, shadow, capture, write } = projectWith({ shared: 'both' })
  write('big', randomBytes(500_000))
  await shadow.keep(await capture(null), 'old')
  const gone = await shadow.store(Buffer.from('old'), 'old')
  const stays = await shadow.store(Buffer.from('new'), 'new')
  const unkept = await shadow.store(Buffer.from('just now'), null)
  write('big', 'small')
  const first = await capture('new')
  write('shared', 'changed')
  const second = await capture('new')

  const before = await shadows.bytes()
  await shadows.drop(['old'])
  expect(before - (await shadows.bytes())).toBeGreaterThan(490_000)
  await expect(shadow.read(gone)).rejects.toThrow(/gone/)
  const [edit] = await shadow.diff(first, second)
  const contents = await shadow.readAll([stays, unkept, edit.before.blob])
  expect([...contents.values()].map(String)).toEqual(['new', 'just now', 'both'])
})

test('a shadow without keepers is deleted, unless some process watches it', async () => {
  const { shadows, shadow, capture, captured, open, editsOf } = projectWith({ a: '' })
  const stop = shadow.watch(() => {})
  const snapshot = await capture()
  await open().drop(['turn'])
  expect(String(await shadow.git(['ls-tree', '--name-only', snapshot.tree]))).toBe('a\n')
  expect(summary(await editsOf('touch b'))).toEqual({ b: 'absent > file' })
  stop()
  await shadows.drop(['turn'])
  expect(await shadows.bytes()).toBe(0)
  expect(await captured()).toEqual(['a', 'b'])
})

test('captures and drops that share the store leave each other whole', async () => {
  const { open, root, write } = projectWith()
  const work = async (name) => {
    const shadows = open()
    const shadow = shadows.of(root)
    for (const round of [1, 2, 3]) {
      write(name, `${name}${round}`)
      const { tree } = await shadow.capture({ keeper: `${name}${round}` })
      await shadows.drop([`${name}${round - 1}`])
      expect(String(await shadow.git(['show', `${tree}:${name}`]))).toBe(`${name}${round}`)
    }
  }
  await Promise.all(['a', 'b', 'c'].map(work))
})

test('what a killed process left behind blocks nothing', async () => {
  const { capture, captured, home, vault, write } = projectWith({ a: '' })
  await capture()
  const script = `const { withLock } = await import(process.argv[1])
    await withLock(process.argv[2], () => new Promise(() => { console.log('held'); process.stdin.resume() }))`
  const lock = join(home.file('locks'), `${basename(vault())}.use`)
  const child = spawn(process.execPath, [
    '--input-type=module',
    '-e',
    script,
    join(import.meta.dirname, '../../store/file-lock.ts'),
    lock,
  ])
  onTestFinished(() => void child.kill())
  await once(child.stdout, 'data')
  fs.writeFileSync(join(vault(), 'index.lock'), '')
  fs.writeFileSync(join(vault(), 'index'), 'torn')
  write('b', '')
  const waiting = captured()
  child.kill('SIGKILL')
  expect(await waiting).toEqual(['a', 'b'])
})
