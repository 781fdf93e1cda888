import { expect, test } from 'vitest'
import { openProject } from '../../../test/app.ts'
import { countRunningTurns } from './running-turns.ts'

test('turns count as running until they end, however they end', async () => {
  const { engine, model, thread, newThread, call } = await openProject({ mode: 'ask' })
  const counts = []
  await countRunningTurns(engine, (count) => counts.push(count))
  model.steps.push((reply) => reply.exec('touch made'))
  await thread.send()
  await thread.question()

  const other = await newThread()
  await other.send()
  await other.ended()
  await call('turn/stop', { threadId: thread.id })
  expect(counts).toEqual([0, 1, 2, 1, 0])
})
