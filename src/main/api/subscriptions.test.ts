import { expect, test } from 'vitest'
import { createSubscriptions } from './subscriptions.ts'

test('a client that falls behind costs no memory, and gets a new snapshot once it has caught up', async () => {
  const frames = []
  const subscriptions = createSubscriptions((frame) => frames.push(frame))
  let send
  let state = 'first'
  await subscriptions.open('s', async () => ({
    snapshot: () => [{ type: 'terminal/snapshot', data: state }],
    listen(listener) {
      send = listener
      return () => (send = undefined)
    },
  }))
  for (let n = 0; n < 1000; n++) send({ type: 'terminal/data', data: 'x'.repeat(100_000) })
  expect(frames).toHaveLength(12)

  state = 'latest'
  subscriptions.acknowledge('s', 5)
  expect(frames).toHaveLength(12)
  subscriptions.acknowledge('s', 11)
  send({ type: 'terminal/data', data: 'more' })
  expect(frames.slice(12).map(({ seq, event }) => [seq, event.data])).toEqual([
    [12, 'latest'],
    [13, 'more'],
  ])
  subscriptions.closeAll()
  expect(send).toBeUndefined()
})
