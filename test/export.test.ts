import { expect, test } from 'vitest'
import { openProject } from './app.ts'

test('an exported turn holds nothing that only the store keeps of it', async () => {
  const { call, thread, turn } = await openProject()
  await turn([(reply) => reply.say('Done.')])
  const { text } = await call('thread/export', { threadId: thread.id, format: 'json' })
  expect(JSON.parse(text).turns.map(Object.keys)).toEqual([
    ['id', 'kind', 'status', 'error', 'model', 'usage', 'receipt', 'undo', 'startedAt', 'endedAt'],
  ])
})
