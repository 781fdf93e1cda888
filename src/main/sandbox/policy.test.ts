import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import * as fc from 'fast-check'
import { afterAll, expect, test } from 'vitest'
import { isInside } from '../system/paths.ts'
import { accessTo, policyFor } from './policy.ts'

const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'warrant-test-')))
afterAll(() => fs.rmSync(root, { recursive: true }))

// One name starts with the other, as a careless comparison would miss.
const below = (folder, depth) =>
  depth === 0 ? [folder] : [folder, ...['a', 'ab'].flatMap((name) => below(path.join(folder, name), depth - 1))]
const folders = below(root, 3)
for (const each of folders) fs.mkdirSync(each, { recursive: true })

const folder = fc.constantFrom(...folders)
const parts = fc.record({
  grants: fc.array(fc.record({ path: folder, access: fc.constantFrom('read', 'write') }), { maxLength: 5 }),
  toolchains: fc.array(folder, { maxLength: 2 }),
  provided: fc.constant([]),
  hidden: fc.array(folder, { maxLength: 2 }),
})
const seeded = { seed: 20_262, numRuns: 500 }

test('every folder gets the widest access that reaches it without passing a hidden folder, and no more', async () => {
  const property = fc.property(parts, (given) => {
    const { exposures } = policyFor(given)
    const all = [...given.grants, ...given.toolchains.map((toolchain) => ({ path: toolchain, access: 'read' }))]
    const expected = (target) => {
      const veiled = (outer) => given.hidden.some((veil) => isInside(outer, veil) && isInside(veil, target))
      const reaching = all.filter((entry) => isInside(entry.path, target) && !veiled(entry.path))
      return ['write', 'read'].find((access) => reaching.some((entry) => entry.access === access)) ?? 'hidden'
    }
    expect(folders.map((target) => accessTo(exposures, target))).toEqual(folders.map(expected))
  })
  await fc.assert(property, seeded)
})

test('every writable folder above a hidden one is pinned, and no guard makes anything else writable', async () => {
  const property = fc.property(parts, (given) => {
    const { exposures, guards } = policyFor(given)
    const above = folders.filter((each) => given.hidden.some((veil) => veil !== each && isInside(each, veil)))
    expect(new Set(guards.map((guard) => guard.path))).toEqual(
      new Set(above.filter((each) => accessTo(exposures, each) === 'write')),
    )
  })
  await fc.assert(property, seeded)
})
