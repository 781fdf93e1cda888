import { connectClient } from '../api/client.ts'
import type { Engine } from '../api/engine.ts'

/** Reports how many turns run in this process, at once and after each change. */
export async function countRunningTurns(engine: Engine, onCount: (count: number) => void): Promise<void> {
  const client = connectClient(engine, ({ subscription, seq, event }) => {
    if (event.type === 'running/snapshot') onCount(event.turns)
    void client.call('subscription/ack', { subscription, seq })
  })
  await client.call('subscription/open', { subscription: 'running', topic: { kind: 'running' } })
}
