import { describe, expect, test } from 'vitest'
import { carryOut, projectWith } from './project.test.fixture.ts'

// Nothing is denied to root, for whom test/sandbox-other-user.test.ts runs this as an ordinary user.
describe.skipIf(process.getuid?.() === 0)('without the permission', () => {
  test('what cannot be read is left out, and is no add once it can', async () => {
    const { editsOf, sh } = projectWith({ a: '', 'b/c': '' })
    sh('chmod 0 a b')
    const edits = await editsOf('chmod 700 a b; echo more | tee a b/c')
    expect(edits).toMatchObject(['a', 'b/c'].map((path) => ({ path, before: 'uncaptured' })))
  })

  test('an undo names the read-only folder, and takes back the rest', async () => {
    const { editsOf, sh, plan, contents } = projectWith({
      a: '1',
      private: '',
      'fixed/edited': '1',
      'fixed/in/gone': '1',
    })
    sh('chmod 0 private')
    const planned = await plan(await editsOf('echo 2 | tee a fixed/edited fixed/new; rm -r fixed/in; chmod a-w fixed'))
    await carryOut({ ...planned, conflicts: [] }).finally(() => sh('chmod u+rw fixed private'))
    const why = expect.stringContaining('/fixed is read-only for you.')
    expect(planned.conflicts).toMatchObject(['fixed/in/gone', 'fixed/new'].map((path) => ({ path, why })))
    expect(contents()).toEqual({ a: '1', private: '', fixed: '/', 'fixed/edited': '1', 'fixed/new': '2\n' })
  })
})
