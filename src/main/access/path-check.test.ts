import fs from 'node:fs'
import path from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { realPathOf } from '../system/real-path.ts'
import { checkPath } from './path-check.ts'

const FOLDERS = ['app', 'app/src', 'app/.git', 'app/private', 'app-other', 'docs', 'docs/drafts', 'secret']
/** What the grants below allow in each folder, written out by hand. */
const EXPECTED = {
  app: 'read write',
  'app/src': 'read write',
  'app/.git': 'read',
  docs: 'read',
  'docs/drafts': 'read write',
}

test('whatever links and dots a path goes through, it is allowed exactly where the kernel takes it to a granted file', async () => {
  const root = scratch().at('~/tree')
  const at = (name) => path.join(root, name)
  for (const folder of FOLDERS) {
    fs.mkdirSync(at(folder), { recursive: true })
    fs.writeFileSync(at(`${folder}/file`), folder)
  }
  const bounds = {
    mode: 'auto',
    grants: [
      { path: at('app'), access: 'write' },
      { path: at('docs'), access: 'read' },
      { path: at('docs/drafts'), access: 'write' },
    ],
    privateFolder: at('app/private'),
  }
  const passes = (real, access) => {
    try {
      checkPath(bounds, real, access)
      return true
    } catch {
      return false
    }
  }

  const folder = fc.constantFrom(...FOLDERS)
  const links = fc.array(fc.tuple(folder, fc.boolean()), { minLength: FOLDERS.length, maxLength: FOLDERS.length })
  const way = fc.array(fc.constantFrom('link', 'link/..', '.', '', '../app', 'src', 'drafts'), { maxLength: 4 })
  const property = fc.asyncProperty(links, folder, way, async (targets, start, names) => {
    for (const [index, [target, relative]] of targets.entries()) {
      const link = at(`${FOLDERS[index]}/link`)
      fs.rmSync(link, { force: true })
      fs.symlinkSync(relative ? path.relative(path.dirname(link), at(target)) || '.' : at(target), link)
    }
    const named = [at(start), ...names, 'file'].join('/')
    fc.pre(fs.existsSync(named))
    const real = await realPathOf(named)
    expect(['read', 'write'].filter((access) => passes(real, access)).join(' ')).toBe(
      EXPECTED[fs.readFileSync(named, 'utf8')] ?? '',
    )
  })
  await fc.assert(property, { seed: 2026, numRuns: 400 })
})

test.for([
  '.git',
  '.git/config',
  'lib/.git/hooks/pre-commit',
  '.GIT/config',
  '.git./config',
  'GIT~1/config',
  '.g\u200cit/config',
])('%s cannot be written, even with full access', (name) => {
  expect(() =>
    checkPath({ mode: 'full-access', grants: [], privateFolder: '/private' }, `/project/${name}`, 'write'),
  ).toThrow("git's own files")
})
