import { expect, test } from 'vitest'
import { scratch } from '../../../../test/scratch.ts'
import { readCommand } from '../../shell/read.ts'
import { findWrites } from '../../shell/writes.ts'
import { openCallOf } from './calls.ts'
import { namesEdit, Shares } from './shares.ts'

test('a command names all that happens in what it makes, and no new file in a folder that was there', async () => {
  const { project, home, at, sh } = scratch()
  sh('mkdir src')
  const command = await readCommand('gzip dump; git clone ../a lib; mkdir -p src; cp ../b .; cp ../c s*/')
  const writes = findWrites(command, { cwd: project, roots: [project], home })
  const [half, whole] = ['half', 'whole'].map((blob) => ({ mode: 'file', blob }))
  const named = (before) => (path) => namesEdit(writes, at(path), { path, before, after: whole })
  const made = ['dump.gz', 'lib/file', 'b', 'src/c']
  for (const before of ['absent', half]) expect([...made, 'mine', 'src/mine'].filter(named(before))).toEqual(made)
})

test.each([
  [100, true],
  [5000, false],
])('a change in the first moments of a command that takes %i ms in all is certain: %s', async (total, certain) => {
  let ranMs = 50
  const ended = Promise.withResolvers()
  const call = openCallOf({ checks: false }, 'turn', '/project', () => ranMs, ended.promise)
  const edit = { path: 'mine', before: 'absent', after: { mode: 'file', blob: 'text' }, ignored: false }
  const share = new Shares({ root: '/project' }, 'turn').of([edit], [call], false)
  setImmediate(() => ended.resolve((ranMs = total)))
  expect((await share).edits).toMatchObject([{ path: 'mine', certain }])
})
