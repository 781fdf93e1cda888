import { Search } from 'lucide-react'
import { type ComponentType, Fragment, memo, type ReactNode, useState } from 'react'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Item, ItemBody } from '../../../shared/items.ts'
import { useApp } from '../../state/appState.ts'
import { OpenScope, wasOpened } from '../../state/opened.ts'
import { ActingThread } from '../../state/threads.ts'
import { useLiveItem } from '../../state/threadState.ts'
import { counted } from '../../ui/format.ts'
import { Literal } from '../../ui/Literal.tsx'
import { CommandStep, InputStep } from './CommandStep.tsx'
import { DecisionStep } from './DecisionStep.tsx'
import { AgentMessage, Compaction, Notice, Reasoning, UserMessage } from './Messages.tsx'
import { type Read, readOf } from './reads.ts'
import { type RowPlace, Step, type StepProps } from './Step.tsx'
import {
  ErrorStep,
  ExplorationStep,
  ImageStep,
  PatchSteps,
  ToolStep,
  WebFetchStep,
  WebSearchStep,
} from './ToolSteps.tsx'
import { ChildStep, LandingStep, NoteStep, PlanStep, RetryStep } from './TurnSteps.tsx'

type Props = RowPlace & { item: Item }

type Type = ItemBody['type']

/** What draws each type of item. */
const components: { [Of in Type]: ComponentType<StepProps<Of>> } = {
  user_message: UserMessage,
  agent_message: AgentMessage,
  reasoning: Reasoning,
  notice: Notice,
  command_execution: CommandStep,
  command_input: InputStep,
  file_change: PatchSteps,
  todo_list: PlanStep,
  image_view: ImageStep,
  approval: DecisionStep,
  retry: RetryStep,
  compaction: Compaction,
  tool_error: ErrorStep,
  exploration: ExplorationStep,
  web_search: WebSearchStep,
  web_fetch: WebFetchStep,
  mcp_tool_call: ToolStep,
  note: NoteStep,
  child_agent: ChildStep,
  landing: LandingStep,
}

function Content<Of extends Type>({ type, step }: { type: Of; step: StepProps<Of> }) {
  const Row: ComponentType<StepProps<Of>> = components[type]
  return <Row {...step} />
}

export const ItemRow = memo(function ItemRow({ item, ...place }: Props) {
  const live = useLiveItem(item)
  const archived = useApp(({ threads }) => threads.find(({ id }) => id === place.threadId)?.archived)
  return (
    <ActingThread value={archived ? null : place.threadId}>
      <Content type={live.body.type} step={{ ...place, ...live }} />
    </ActingThread>
  )
})

/** An item in the timeline, where a search can find it and what is opened in it is remembered. */
export function TimelineItem(props: Props) {
  return (
    <div data-position={props.item.position}>
      <OpenScope value={props.item.id}>
        <ItemRow {...props} />
      </OpenScope>
    </div>
  )
}

type Reads = [Item, ...Item[]]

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
export const foldScope = (items: Reads) => items.map(scopeOf).find(wasOpened) ?? scopeOf(items[0])

function Fold({ items, children }: { items: Reads; children: ReactNode }) {
  // A step that the user is reading does not vanish because a second one joined it.
  const [reading] = useState(() => items.some(({ id }) => wasOpened(id)))
  const running = items.some(({ status }) => status === 'in_progress')
  return (
    <OpenScope value={foldScope(items)}>
      <Step
        label="Reads and searches"
        status={running ? 'in_progress' : 'completed'}
        icon={Search}
        summary={<span className="reads-summary soft clip">{summaryOf(items)}</span>}
        outcome={counted(items.length, 'step')}
        openByDefault={reading}
        details={<div className="reads">{children}</div>}
      />
    </OpenScope>
  )
}

export function ReadsFold({ threadId, items }: { threadId: ThreadId; items: Reads }) {
  const steps = items.map((item) => <TimelineItem key={item.id} threadId={threadId} item={item} />)
  return items.length === 1 ? steps : <Fold items={items}>{steps}</Fold>
}
