import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { affectedChecks } from './affected.ts'

test('a large monorepo checks what changed and what depends on it, and everything for a change at the top', async () => {
  const files = scratch()
  const uses = { b: 'a', c: 'b' }
  const names = 'a b c d e f g h i'.split(' ')
  for (const name of names)
    files.write(
      `packages/${name}/package.json`,
      JSON.stringify({ name: `@x/${name}`, dependencies: { [`@x/${uses[name] ?? 'z'}`]: '1' } }),
    )
  const checks = ['', ...names.map((name) => `packages/${name}`)].map((folder) => ({ folder }))
  const affected = async (all, ...paths) =>
    (await affectedChecks(all, files.project, paths)).map(({ folder }) => folder.slice(-1)).join('')
  expect(await affected(checks, 'packages/a/index.js', 'README.md')).toBe('abc')
  expect(await affected(checks, 'packages/d/index.js', 'pnpm-lock.yaml')).toBe('abcdefghi')
  expect(await affected(checks.slice(0, 5), 'packages/d/index.js')).toBe('abcd')
})

test('a package with several manifests goes by the name in its package.json, however the disk lists them', async () => {
  const files = scratch()
  const names = 'a b c d e f g h i'.split(' ')
  const manifests = {
    'Cargo.toml': 'name = "native"',
    'package.json': '{ "name": "@x/core" }',
    'pyproject.toml': 'name = "bindings"',
  }
  for (const [name, text] of Object.entries(manifests)) files.write(`a/${name}`, text)
  files.write('b/package.json', JSON.stringify({ dependencies: { '@x/core': '1' } }))
  const checks = names.map((folder) => ({ folder }))
  expect(await affectedChecks(checks, files.project, ['a/lib.rs'])).toEqual([{ folder: 'a' }, { folder: 'b' }])
})
