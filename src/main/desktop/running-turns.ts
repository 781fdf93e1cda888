import type { TurnId } from '../../shared/ids.ts'
import type { Engine } from '../api/engine.ts'

/** Reports each change in how many turns run in this process. Those of a `warrant exec` beside it do not count. */
export function countRunningTurns(feed: Engine['feed'], onCount: (count: number) => void): void {
  const running = new Set<TurnId>()
  feed.on('thread', (_threadId, event) => {
    if (event.type !== 'turn/changed') return
    const before = running.size
    if (event.turn.status === 'running') running.add(event.turn.id)
    else running.delete(event.turn.id)
    if (running.size !== before) onCount(running.size)
  })
}
