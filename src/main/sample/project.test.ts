import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { beforeEach, expect, test, vi } from 'vitest'
import { Refusal } from '../../shared/errors.ts'
import { createSampleProject } from './project.ts'

let root = ''
beforeEach(() => {
  root = realpathSync(mkdtempSync(join(tmpdir(), 'warrant-sample-')))
  return () => {
    vi.unstubAllEnvs()
    rmSync(root, { recursive: true })
  }
})

test('each copy gets a folder of its own, even when made at once', async () => {
  const folders = await Promise.all([1, 2, 3].map(() => createSampleProject(join(root, 'samples'))))
  expect(folders.map((folder) => basename(folder)).toSorted()).toEqual(['shop', 'shop-2', 'shop-3'])
})

test('the path returned is the real one', async () => {
  symlinkSync(root, join(root, 'link'))
  expect(await createSampleProject(join(root, 'link'))).toBe(join(root, 'shop'))
})

test("the first commit holds every file, whatever the user's git is set to do", async () => {
  mkdirSync(join(root, '.config/git'), { recursive: true })
  writeFileSync(join(root, '.config/git/ignore'), '*.js\n')
  writeFileSync(join(root, 'pre-commit'), '#!/bin/sh\nexit 1\n', { mode: 0o755 })
  writeFileSync(join(root, '.gitconfig'), `[core]\nhooksPath = ${root}\n[commit]\ngpgSign = true\n`)
  vi.stubEnv('HOME', root)
  vi.stubEnv('GIT_DIR', join(root, 'elsewhere'))
  const cwd = await createSampleProject(root)
  vi.unstubAllEnvs()

  const committed = execFileSync('git', ['ls-tree', '-r', '--name-only', 'main'], { cwd, encoding: 'utf8' })
  expect(committed).toBe('README.md\nhooks/pre-commit\npackage.json\nsrc/discount.js\ntest/discount.test.js\n')
})

test('no git is taken from the PATH, where an agent could have put one', async () => {
  writeFileSync(join(root, 'git'), `#!/bin/sh\n: > '${root}/planted'\n`, { mode: 0o755 })
  vi.stubEnv('PATH', root)
  expect(readdirSync(await createSampleProject(root))).toContain('.git')
  expect(readdirSync(root)).not.toContain('planted')
})

test('a parent that cannot hold it is refused by name', async () => {
  writeFileSync(join(root, 'file'), '')
  const made = createSampleProject(join(root, 'file'))
  await expect(made).rejects.toThrow(Refusal)
  await expect(made).rejects.toThrow(join(root, 'file'))
})
