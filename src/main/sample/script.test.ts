import { expect, test } from 'vitest'
import { nextMove, SAMPLE_TASK } from './script.ts'

const user = (content) => ({ role: 'user', content })
const exited = (code, output = '') => `Process exited with code ${code}\n${output}`

const code = exited(0, 'return Math.floor((cents * (100 - percent)) / 100)')
const failing = exited(1, 'AssertionError: 904 !== 905')
const patched = 'Updated src/discount.js'
const passing = exited(0)

/** Answers each command and patch with the next result, until the script ends or the results do. */
function play(results, input = [user('<environment>sh</environment>'), user(SAMPLE_TASK)]) {
  const calls = []
  let plan
  for (;;) {
    const { say, call, patch } = nextMove(input)
    if (say?.includes('passes now')) {
      input.push(user('<note>\nThe check `npm test` was weakened.\n</note>'))
      continue
    }
    if (!call && !patch) return { calls, plan, input, answer: say }
    if (call?.name === 'update_plan') plan = call.args.plan.map(({ status }) => status)
    else calls.push(patch ? 'patch' : (call.args.cmd?.split(' ')[0] ?? `poll ${call.args.session_id}`))
    const output = call?.name === 'update_plan' ? 'Plan updated.' : results.shift()
    if (output === undefined) return { calls, plan, input }
    input.push({ type: 'function_call_output', output })
  }
}

test('the script reads, fails, skips the test, is sent back, repairs, passes and installs the hook', () => {
  const { calls, plan, answer } = play([code, failing, patched, patched, passing, exited(0)])
  expect(calls).toEqual(['cat', 'npm', 'patch', 'patch', 'npm', 'install'])
  expect(plan).toEqual(['completed', 'completed', 'completed'])
  expect(answer).toMatch(/```js\nreturn Math.round[^]*\*\*passes\*\*[^]*is installed/)
})

test('a denied hook is reported as not installed, with the message as plain text', () => {
  const { plan, answer } = play([
    code,
    failing,
    patched,
    patched,
    passing,
    'The user denied this: I stopped that\n# ```',
  ])
  expect(plan[2]).not.toBe('completed')
  expect(answer).toMatch(/did not install the hook[^]*was not allowed[^]*I stopped that\n {4}# ```$/)
})

test('a hook that the system refuses is a failure, not a denial', () => {
  expect(play([code, failing, patched, patched, passing, exited(1, 'Permission denied')]).answer).toContain(
    'pre-commit` failed',
  )
})

test.for(['error: this thread is read-only', 'The user denied this patch.'])('"%s" ends it without a claim', (why) => {
  const { calls, answer } = play([code, failing, why])
  expect(calls).toEqual(['cat', 'npm', 'patch'])
  expect(answer).toContain(`My patch was not applied:\n\n    ${why}`)
  expect(answer).not.toContain('passes')
})

test('tests that already pass are not patched', () => {
  const { calls, answer } = play([code, passing, exited(0)])
  expect(calls).toEqual(['cat', 'npm', 'install'])
  expect(answer).toContain('already passes')
})

test.for([exited(127, 'npm: not found'), 'Process timed out', 'The user denied this.'])(
  'nothing is patched after "%s"',
  (result) => {
    const { calls, answer } = play([code, result])
    expect(calls).toEqual(['cat', 'npm'])
    expect(answer).toContain('I stopped there')
  },
)

test('tests that still fail leave the fix unconfirmed', () => {
  expect(play([code, failing, patched, patched, exited(1)]).answer).toMatch(/not confirmed[^]*did not install/)
})

test('a slow command is polled, and all its output counts', () => {
  const running = 'Process running with session ID 7\n'
  const { calls } = play([code, `${running}904 !== 905`, running, exited(1)])
  expect(calls).toEqual(['cat', 'npm', 'poll 7', 'poll 7', 'patch'])
})

test('a call that was cut off is made again, whatever context the engine adds', () => {
  const { input } = play([code, 'error: outcome unknown: Warrant ended during this call.'])
  input.push(user('<environment>a new day</environment>'), { role: 'developer', content: 'The mode changed.' })
  expect(play([failing], input).calls).toEqual(['npm', 'patch'])
})

test('any other message gets the truth, and the task can then be sent again', () => {
  const { input } = play([code, failing])
  const other = play([], [...input, user('Write me a poem.')])
  expect(other.calls).toEqual([])
  expect(other.answer).toMatch(/I am a script[^]*connect a real model/)
  expect(play([], [...other.input, user(SAMPLE_TASK)]).calls).toEqual(['cat'])
})
