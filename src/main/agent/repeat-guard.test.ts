import { expect, test } from 'vitest'
import { RepeatGuard } from './repeat-guard.ts'

const answered = (input, effect, text = '') => ({ call: { name: 'exec_command', input }, result: { text, effect } })
const failure = (text = 'It failed.') => answered('make', 'failed', text)

function verdictsOf(calls) {
  const guard = new RepeatGuard()
  return calls.flatMap((call) => Object.keys(guard.observe([call]) ?? {}))
}

test('a different result starts the count again, but a different duration does not', () => {
  expect(verdictsOf([1, 2, 3, 4, 5].map((n) => failure(`${n} errors`)))).toEqual([])
  expect(verdictsOf([1, 2, 3, 4, 5].map((n) => failure(`took ${n} ms`)))).toEqual(['notice', 'stop'])
})

test('a new edit starts the count again, but the same edit over again does not', () => {
  const after = (edits) => verdictsOf(edits.flatMap((edit) => [answered(edit, 'edited'), failure()]))
  expect(after(['a', 'b', 'c', 'd', 'e'])).toEqual([])
  expect(after(['a', 'a', 'a', 'a', 'a'])).toEqual(['notice', 'stop'])
})
