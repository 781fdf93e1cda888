import { statSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { limits } from '../src/shared/limits.ts'
import { openProject } from './app.ts'

test('a log is cut at its limit and marked so, while the command runs to its end', async () => {
  vi.spyOn(limits, 'commandLog', 'get').mockReturnValue(2 * 1024 * 1024)
  const { turn, files } = await openProject()
  const { outputs } = await turn([`yes ${'x'.repeat(200)} | head -c ${limits.commandLog}; printf '!'`])

  const mark = '\n[it was cut at 2 MB]\n'
  const [, log] = /Full output: (.*)\n\(That file is incomplete: it was cut at 2 MB\.\)/.exec(outputs[0])
  expect(outputs[0]).toMatch(/^Process exited with code 0[^]*x!$/)
  expect(Buffer.byteLength(outputs[0])).toBeLessThanOrEqual(limits.toolResult)
  expect(statSync(log).size).toBe(limits.commandLog + mark.length)
  expect(files.sh(`tail -c ${mark.length} ${log}`)).toBe(mark)
})

test('an image a byte past its limit is refused, and the turn goes on', async () => {
  const { turn, files } = await openProject()
  files.sh(String.raw`printf '\211PNG\r\n\032\n' > large.png; truncate -s ${limits.image + 1} large.png`)
  expect(await turn([(reply) => reply.call('view_image', { path: 'large.png' })])).toMatchObject({
    status: 'completed',
    outputs: [expect.stringMatching(/^error: .*20 MB/)],
  })
})

test('a full queue refuses one more message, and keeps the others', async () => {
  const { thread, model, call, until } = await openProject()
  model.steps.push((reply) => reply.closed)
  await thread.send()
  const queue = (text) => call('queue/add', { threadId: thread.id, when: 'next', text })
  for (let number = 0; number < limits.queuedMessages; number++) await queue(`Message ${number}`)

  await expect(queue('One more')).rejects.toThrow('At most 50 messages can wait.')
  await until(() => thread.view.state.queue.length === limits.queuedMessages)
  expect(thread.view.state.queue.at(-1).text).toBe('Message 49')
})

test('a turn pauses after its last allowed step', async () => {
  vi.spyOn(limits, 'stepsPerTurn', 'get').mockReturnValue(5)
  const { turn, model } = await openProject()
  const plan = (step) => (reply) => reply.call('update_plan', { plan: [{ step: `${step}`, status: 'pending' }] })
  const ended = await turn(Array.from({ length: limits.stepsPerTurn + 1 }, (_, step) => plan(step)))
  expect(ended).toMatchObject({ status: 'paused', error: expect.stringContaining('5 steps') })
  expect(model.requests).toHaveLength(limits.stepsPerTurn)
})
