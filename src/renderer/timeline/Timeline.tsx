import { ArrowDown } from 'lucide-react'
import { flushSync } from 'react-dom'
import { withEarlierItems } from '../../shared/reducers.ts'
import type { Thread } from '../../shared/threads.ts'
import { call } from '../connection/engine.ts'
import { updateThread, useThread } from '../threads/threadState.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/problems.ts'
import { Literal } from '../ui/Revealed.tsx'
import { useFollowing } from './following.ts'
import { ItemRow } from './ItemRow.tsx'
import { rowsOf } from './rows.ts'
import { TurnEnding } from './TurnEnding.tsx'
import './timeline.css'

export function Timeline({ thread }: { thread: Thread }) {
  const { items, turns, hasEarlier } = useThread(thread.id, (state) => state)
  const { scrollRef, contentRef, onScroll, away, jumpToEnd } = useFollowing(turns.at(-1)?.id)
  const plan = items.findLast(({ body }) => body.type === 'todo_list')
  const first = items[0]

  async function loadEarlier(before: number): Promise<void> {
    const page = await call('thread/items', { threadId: thread.id, before })
    const scroller = scrollRef.current
    if (!scroller) return
    const fromEnd = scroller.scrollHeight - scroller.scrollTop
    flushSync(() => updateThread(thread.id, (state) => withEarlierItems(state, page)))
    scroller.scrollTo({ top: scroller.scrollHeight - fromEnd })
  }

  return (
    <div className="timeline">
      <div
        ref={scrollRef}
        onScroll={onScroll}
        className="timeline-scroller"
        role="log"
        aria-label="Timeline"
        aria-busy={thread.state === 'running'}
      >
        <div ref={contentRef} className="timeline-rows">
          {hasEarlier && first && (
            <Button look="quiet" onClick={() => attempt(loadEarlier(first.position))}>
              Show earlier
            </Button>
          )}
          {rowsOf(items, turns).map((row) =>
            row.kind === 'item' ? (
              <ItemRow
                key={row.item.id}
                threadId={thread.id}
                item={row.item}
                currentPlan={row.item === plan}
                opensTurn={row.opensTurn && !(hasEarlier && row.item === first)}
              />
            ) : (
              <TurnEnding key={row.turn.id} thread={thread} turn={row.turn} latest={row.latest} />
            ),
          )}
        </div>
      </div>
      {thread.state === 'new' && !first && (
        <div className="timeline-empty">
          <h2>What should we work on?</h2>
          <p className="soft">
            <Literal text={thread.cwd} />
          </p>
        </div>
      )}
      {away && (
        <div className="timeline-jump">
          <IconButton icon={ArrowDown} label="Jump to the end" onClick={jumpToEnd} />
        </div>
      )}
    </div>
  )
}
