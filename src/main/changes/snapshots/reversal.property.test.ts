import fs from 'node:fs'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { mergeBytes } from './merge.ts'
import { projectWith } from './project.test.fixture.ts'

const SEED = 20_260_105
const NAMES = ['a', 'b c', 'd/e', 'd/f/g', 'd/f/é', 'h/i']

/** The agent owns a file's even slots and its mode, the user the odd slots. Lines that never change lie between. */
const slot = fc.array(fc.constantFrom('x', 'y', '', '\xff'), { maxLength: 3 })
const file = fc.record({
  slots: fc.array(slot, { minLength: 4, maxLength: 4 }),
  newline: fc.constantFrom('\n', '\r\n'),
  executable: fc.boolean(),
})
const textOf = ({ slots, newline }) =>
  slots.flatMap((lines, at) => [`start ${at}`, ...lines.map((line) => `${at}${line}`), `end ${at}`]).join(newline)

const change = fc.record({
  name: fc.constantFrom(...NAMES),
  half: fc.constantFrom(0, 2),
  lines: slot,
  file,
  whole: fc.boolean(),
})
const rounds = fc.array(
  fc.record({ agent: fc.array(change, { minLength: 1, maxLength: 4 }), user: fc.array(change, { maxLength: 4 }) }),
  { minLength: 1, maxLength: 3 },
)

/** Both edit the first four files; only one of them adds and deletes each of the others. */
const ownerOf = (name) => ({ 'd/f/é': 'agent', 'h/i': 'user' })[name]

function changed(tree, who, { name, half, lines, file: fresh, whole }) {
  const { [name]: old, ...rest } = tree
  if (ownerOf(name) && ownerOf(name) !== who) return tree
  if (ownerOf(name) && (whole || !old)) return old ? rest : { ...rest, [name]: fresh }
  const slots = old.slots.with(half + (who === 'user' ? 1 : 0), lines)
  return { ...rest, [name]: { ...old, slots, executable: who === 'agent' ? fresh.executable : old.executable } }
}

test('an undo keeps every unrelated edit, and a redo restores exactly what was there', async () => {
  const trees = fc.record(Object.fromEntries(NAMES.map((name) => [name, file])), { requiredKeys: NAMES.slice(0, 4) })
  const { write, path, editsOf, undo, contents, snapshots } = projectWith()
  snapshots.watch(() => {})
  function put(tree) {
    for (const name of NAMES) {
      fs.rmSync(path(name), { force: true })
      if (!tree[name]) continue
      write(name, textOf(tree[name]))
      fs.chmodSync(path(name), tree[name].executable ? 0o755 : 0o644)
    }
  }
  const files = () => Object.entries(contents()).filter(([, text]) => text !== '/')
  const onDisk = () =>
    Object.fromEntries(files().map(([name, text]) => [name, [text, Boolean(fs.statSync(path(name)).mode & 0o100)]]))
  const expected = (tree) =>
    Object.fromEntries(Object.entries(tree).map(([name, one]) => [name, [textOf(one), one.executable]]))

  const property = fc.asyncProperty(trees, rounds, async (start, history) => {
    let [both, userOnly] = [start, start]
    const edits = []
    put(both)
    for (const { agent, user } of history) {
      for (const one of agent) both = changed(both, 'agent', one)
      edits.push(...(await editsOf(() => put(both))))
      for (const one of user) [both, userOnly] = [changed(both, 'user', one), changed(userOnly, 'user', one)]
      put(both)
    }
    const undone = await undo(edits)
    expect(onDisk()).toEqual(expected(userOnly))
    await undo(undone)
    expect(onDisk()).toEqual(expected(both))
  })
  await fc.assert(property, { seed: SEED, numRuns: Number(process.env['WARRANT_SEEDS'] ?? 8) })
})

test('a merge among repeated lines takes either side alone, and does not depend on their order', async () => {
  const text = fc
    .array(fc.constantFrom('a\n', 'b\n', 'c\n', '\n', 'a'), { maxLength: 10 })
    .map((lines) => Buffer.from(lines.join('')))
  const property = fc.property(text, text, text, (base, one, other) => {
    expect(mergeBytes(base, one, base)).toEqual(one)
    expect(mergeBytes(base, one, one)).toEqual(one)
    expect(mergeBytes(base, one, other)).toEqual(mergeBytes(base, other, one))
  })
  await fc.assert(property, { seed: SEED, numRuns: 2000 })
})
