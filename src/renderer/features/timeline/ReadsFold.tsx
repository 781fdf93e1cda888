import { Search } from 'lucide-react'
import { Fragment, type ReactNode, useState } from 'react'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Item } from '../../../shared/items.ts'
import { OpenScope, wasOpened } from '../../state/opened.ts'
import { counted } from '../../ui/numbers.ts'
import { Literal } from '../../ui/Revealed.tsx'
import { type Read, readOf } from './reads.ts'
import { Progress, Step } from './Step.tsx'
import { TimelineItem } from './TimelineItem.tsx'

interface Props {
  threadId: ThreadId
  items: [Item, ...Item[]]
}

/** For one subject that has a name, and for any number. */
const phrases: Record<Read['action'], { one?: string; many: (count: number) => string }> = {
  read: { one: 'read', many: (count) => `read ${counted(count, 'file')}` },
  search: { one: 'searched for', many: (count) => (count === 1 ? 'searched once' : `searched ${count} times`) },
  list: { many: () => 'listed files' },
  outline: { one: 'outlined', many: (count) => `outlined ${counted(count, 'path')}` },
  skill: { one: 'used the skill', many: (count) => `used ${counted(count, 'skill')}` },
  tools: { many: () => 'looked for tools' },
  resource: { many: (count) => `read ${counted(count, 'resource')}` },
}

function summaryOf(items: Item[]): ReactNode {
  const byAction = Map.groupBy(
    items.flatMap((item) => readOf(item) ?? []),
    ({ action }) => action,
  )
  return [...byAction].map(([action, reads], index) => {
    const { one, many } = phrases[action]
    const count = new Set(reads.map((read) => read.subject ?? read)).size
    const subject = one && count === 1 && reads[0]?.subject
    return (
      <Fragment key={action}>
        {index > 0 && ', '}
        {subject ? (
          <>
            {one} <Literal text={subject} clip />
          </>
        ) : (
          many(count)
        )}
      </Fragment>
    )
  })
}

const scopeOf = ({ id }: Item) => `reads from ${id}`

/** An earlier page can give a fold a new first step, and it must not close for that. */
export const foldScope = (items: Props['items']) => items.map(scopeOf).find(wasOpened) ?? scopeOf(items[0])

function Fold({ items, children }: Pick<Props, 'items'> & { children: ReactNode }) {
  // A step that the user is reading does not vanish because a second one joined it.
  const [reading] = useState(() => items.some(({ id }) => wasOpened(id)))
  const running = items.some(({ status }) => status === 'in_progress')
  return (
    <OpenScope value={foldScope(items)}>
      <Step
        label="Reads and searches"
        icon={<Progress status={running ? 'in_progress' : 'completed'} done={Search} />}
        summary={<span className="reads-summary soft clip">{summaryOf(items)}</span>}
        aside={counted(items.length, 'step')}
        openByDefault={reading}
        details={<div className="reads">{children}</div>}
      />
    </OpenScope>
  )
}

export function ReadsFold({ threadId, items }: Props) {
  const steps = items.map((item) => (
    <TimelineItem key={item.id} threadId={threadId} item={item} currentPlan={false} opensTurn={false} />
  ))
  return items.length === 1 ? steps : <Fold items={items}>{steps}</Fold>
}
