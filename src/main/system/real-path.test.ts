import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { codeOf, Refusal } from '../../shared/errors.ts'
import { isInside } from './paths.ts'
import { followLinks, linkTargetAt, pathFrom, readRealFile, realPathOf, withPinnedPath } from './real-path.ts'

function newFolder() {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'warrant-paths-')))
  onTestFinished(() => fs.rmSync(root, { recursive: true }))
  return root
}

describe('realPathOf', () => {
  test('resolves the links above a file that does not exist yet', async () => {
    const root = newFolder()
    fs.mkdirSync(`${root}/real`)
    fs.symlinkSync('real', `${root}/link`)
    expect(await realPathOf(`${root}/link/new/file`)).toBe(`${root}/real/new/file`)
  })

  test('follows a dangling link to where a write would land', async () => {
    const root = newFolder()
    fs.symlinkSync(`${root}/elsewhere/file`, `${root}/link`)
    expect(await realPathOf(`${root}/link`)).toBe(`${root}/elsewhere/file`)
  })

  test('takes ".." after a link from the target of the link', async () => {
    const root = newFolder()
    fs.mkdirSync(`${root}/a/b`, { recursive: true })
    fs.symlinkSync('a/b', `${root}/link`)
    expect(await realPathOf(pathFrom(root, 'link/../new'))).toBe(`${root}/a/new`)
  })

  test('still resolves a link that comes after a missing folder and ".."', async () => {
    const root = newFolder()
    fs.symlinkSync('target', `${root}/link`)
    expect(await realPathOf(`${root}/missing/../link/file`)).toBe(`${root}/target/file`)
  })

  test('refuses a loop, a NUL and an overlong name', async () => {
    const root = newFolder()
    fs.symlinkSync('loop', `${root}/loop`)
    await expect(realPathOf(`${root}/loop/file`)).rejects.toThrow(/loop of symbolic links/)
    await expect(realPathOf(`${root}/a\0b`)).rejects.toThrow(Refusal)
    await expect(realPathOf(`${root}/${'n'.repeat(300)}`)).rejects.toThrow(/name too long/)
  })

  test('agrees with the kernel on generated trees of links', async () => {
    // Deep enough that the generated ".." stay in the test's own folder.
    const base = newFolder() + '/up'.repeat(24)
    fs.mkdirSync(base, { recursive: true })
    const names = fc.array(fc.constantFrom('a', 'b', 'x', 'y', 'x', 'y', 'new', '..', '.'), {
      minLength: 1,
      maxLength: 3,
    })
    const way = names.map((parts) => parts.join('/'))
    const spots = ['x', 'y', 'a/x', 'a/y', 'b/x', 'a/b/y']
    const links = fc.array(fc.tuple(way, fc.constantFrom(false, false, false, true)), {
      minLength: spots.length,
      maxLength: spots.length,
    })
    const seen = { existing: 0, created: 0, loops: 0 }

    const agrees = fc.asyncProperty(links, fc.array(way, { minLength: 8, maxLength: 12 }), async (targets, ways) => {
      const root = fs.mkdtempSync(`${base}/tree`)
      for (const folder of ['a/b', 'b']) fs.mkdirSync(`${root}/${folder}`, { recursive: true })
      targets.forEach(([to, absolute], at) => fs.symlinkSync(absolute ? `${root}/${to}` : to, `${root}/${spots[at]}`))

      for (const path of ways.map((name) => `${root}/${name}`)) {
        const existed = fs.existsSync(path)
        const resolved = await realPathOf(path).catch((error) => error)
        if (existed) expect(await followLinks(path, linkTargetAt)).toBe(resolved)
        try {
          if (!existed) fs.writeFileSync(path, '')
        } catch (error) {
          if (codeOf(error) !== 'ELOOP') continue
          expect(resolved).toBeInstanceOf(Refusal)
          seen.loops++
          continue
        }
        expect(resolved).toBe(fs.realpathSync.native(path))
        expect(fs.lstatSync(resolved).ino).toBe(fs.statSync(path).ino)
        seen[existed ? 'existing' : 'created']++
      }
    })
    await fc.assert(agrees, { seed: 11, numRuns: Number(process.env.WARRANT_SEEDS ?? 10) })
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(10)
  })
})

test.each([
  ['/a/b', '/a/b', true],
  ['/a/b', '/a/b/c', true],
  ['/a/b', '/a/b/..c', true],
  ['/', '/a', true],
  ['/a/b', '/a/bc', false],
  ['/a/b', '/a', false],
])('whether %s holds %s is %s', (folder, path, inside) => {
  expect(isInside(folder, path)).toBe(inside)
})

describe('readRealFile', () => {
  test('reads up to the limit and refuses a byte more', async () => {
    const file = `${newFolder()}/file`
    fs.writeFileSync(file, Buffer.alloc(40_960, 'abc'))
    expect(await readRealFile(file, 40_960)).toEqual(Buffer.alloc(40_960, 'abc'))
    fs.appendFileSync(file, '!')
    await expect(readRealFile(file, 40_960)).rejects.toThrow('larger than the limit of 40 KB')
  })

  test('refuses a FIFO and a folder without waiting', async () => {
    const root = newFolder()
    execFileSync('mkfifo', [`${root}/fifo`])
    await expect(readRealFile(`${root}/fifo`, 10)).rejects.toThrow('not a regular file')
    await expect(readRealFile(root, 10)).rejects.toThrow('not a regular file')
  })

  test('names a missing file, and keeps the code for callers that expect one', async () => {
    const file = `${newFolder()}/missing`
    const error = await readRealFile(file, 10).catch((thrown) => thrown)
    expect(error).toBeInstanceOf(Refusal)
    expect([error.message, codeOf(error)]).toEqual([`Cannot read ${file}: no such file or directory.`, 'ENOENT'])
  })

  test('refuses a path whose file or folder has become a link', async () => {
    const root = newFolder()
    fs.mkdirSync(`${root}/private/sub`, { recursive: true })
    fs.writeFileSync(`${root}/private/sub/notes`, 'private')
    fs.symlinkSync('private', `${root}/folder`)
    fs.symlinkSync('private/sub/notes', `${root}/file`)
    await expect(readRealFile(`${root}/folder/sub/notes`, 10)).rejects.toThrow('replaced by a link')
    await expect(readRealFile(`${root}/file`, 10)).rejects.toThrow('replaced by a link')
  })
})

test.runIf(process.platform === 'linux')(
  'a pinned path stays in its folder when that is swapped for a link',
  async () => {
    const root = newFolder()
    for (const folder of ['granted', 'private']) fs.mkdirSync(`${root}/${folder}`)
    await withPinnedPath(`${root}/granted/file`, async (pinned) => {
      fs.renameSync(`${root}/granted`, `${root}/renamed`)
      fs.symlinkSync('private', `${root}/granted`)
      fs.writeFileSync(pinned, '')
    })
    expect([fs.readdirSync(`${root}/renamed`), fs.readdirSync(`${root}/private`)]).toEqual([['file'], []])
  },
)
