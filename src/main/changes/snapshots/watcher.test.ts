import fs from 'node:fs'
import { expect, onTestFinished, test, vi } from 'vitest'
import { isolatedGit } from '../../git/run.ts'
import { projectWith, summary } from './project.test.fixture.ts'

vi.mock('../../git/run.ts', { spy: true })
vi.mock('node:fs', async (original) => {
  const real = await original()
  return { ...real, watch: vi.fn(real.watch) }
})

const linux = test.runIf(process.platform === 'linux')

async function watched(files) {
  const project = projectWith(files)
  let heard = () => {}
  project.snapshots.watch(() => heard())
  await project.capture()
  return { ...project, nextChange: () => new Promise((resolve) => (heard = resolve)) }
}

linux('an unchanged folder is captured without a process, unless thoroughly', async () => {
  const { capture, snapshots, write, open, root } = await watched({
    'a/b': '',
    '.gitignore': 'node_modules',
    'node_modules/x': '',
  })
  const first = await capture()
  await open().of(root).capture({ owner: null })
  write('node_modules/x', 'ignored')
  isolatedGit.mockClear()
  expect(await capture('another')).toBe(first)
  expect(await snapshots.diff(first, await capture(null))).toEqual([])
  expect(isolatedGit).not.toHaveBeenCalled()
  expect(await snapshots.capture({ owner: null, thorough: true })).toBe(first)
  expect(isolatedGit).toHaveBeenCalled()
})

test('a write just before a capture is seen, in new, empty, moved and replaced folders too', async () => {
  const { editsOf, write, sh } = await watched({ 'a/b/c': '' })
  const steps = [
    ['true', 'a/b/c'],
    ['mkdir -p empty/deep', 'empty/deep/x'],
    ['rm -r a; mkdir -p a/b; touch a/b/c', 'a/b/c'],
    ['mv a z; cp -r z a', 'a/b/c'],
    ['true', 'z/b/c'],
    ['rm -r "$PWD"; mkdir -p "$PWD/a/b"', 'a/b/c'],
  ]
  for (const [at, [script, file]] of steps.entries()) {
    sh(script)
    expect(Object.keys(summary(await editsOf(() => write(file, `${at}`))))).toEqual([file])
  }
})

test('folders that an earlier process captured are watched', async () => {
  const { open, root, snapshots, editsOf } = projectWith({ 'a/b/c': '' })
  await open().of(root).capture({ owner: 'earlier' })
  snapshots.watch(() => {})
  expect(summary(await editsOf('echo > a/b/c'))).toEqual({ 'a/b/c': 'file > file' })
})

test('a change of the rules outside the folder is seen', async () => {
  const { sh, captured } = await watched({ a: '' })
  sh('mkdir -p ~/.config/git; echo a > ~/.config/git/ignore')
  expect(await captured()).toEqual([])
})

linux("a write is seen though another folder's events overflow the queue", async () => {
  const noisy = await watched({})
  const { editsOf, write } = await watched({ a: '' })
  const edits = await editsOf(() => {
    noisy.sh('for i in $(seq 9000); do echo >> a; echo >> b; done')
    write('a', 'lost event')
  })
  expect(summary(edits)).toEqual({ a: 'file > file' })
})

linux('every capture scans once the system has no watches left', async () => {
  const { editsOf, sh } = await watched({})
  const { watch } = await import('node:fs')
  onTestFinished(() => void watch.mockReset())
  watch.mockImplementation(() => {
    throw Object.assign(new Error('no watches left'), { code: 'ENOSPC' })
  })
  sh('mkdir new')
  expect(summary(await editsOf('touch new/a'))).toEqual({ 'new/a': 'absent > file' })
})

test('a listener hears of edits, staging and a change of branch', async () => {
  const { sh, capture, nextChange, path } = await watched({ 'a/b': '' })
  sh('git init -q; git commit -q --allow-empty -m a')
  for (const script of ['echo x > a/b', 'git add a', 'git symbolic-ref HEAD refs/heads/other']) {
    await capture()
    const heard = nextChange()
    sh(script)
    await heard
  }
  expect(fs.readFileSync(path('.git/HEAD'), 'utf8')).toContain('other')
})
