import { CircleAlert, Info, Keyboard, TriangleAlert } from 'lucide-react'
import { memo } from 'react'
import type { ThreadId } from '../../shared/ids.ts'
import type { Item } from '../../shared/items.ts'
import { Literal } from '../ui/Revealed.tsx'
import { EditAndRetry } from '../undo/ForkButtons.tsx'
import { CommandStep } from './CommandStep.tsx'
import { Compaction } from './Compaction.tsx'
import { DecisionStep } from './DecisionStep.tsx'
import { ImageStep } from './ImageStep.tsx'
import { Markdown } from './Markdown.tsx'
import { PatchSteps } from './PatchSteps.tsx'
import { PlanStep } from './PlanStep.tsx'
import { RetryStep } from './RetryStep.tsx'
import { Step } from './Step.tsx'

interface Props {
  threadId: ThreadId
  item: Item
  currentPlan: boolean
  opensTurn: boolean
}

export const ItemRow = memo(function ItemRow({ threadId, item, currentPlan, opensTurn }: Props) {
  const { body, status } = item
  switch (body.type) {
    case 'user_message':
      return (
        <div className="message message-own">
          {opensTurn && <EditAndRetry threadId={threadId} turnId={item.turnId} original={body.text} />}
          <article className="message-user prose" aria-label="You">
            {body.text}
          </article>
        </div>
      )
    case 'agent_message':
      return (
        <article className="message" aria-label="Agent">
          <Markdown text={body.text} />
        </article>
      )
    case 'reasoning':
      return (
        body.text && (
          <article className="step step-reasoning soft" aria-label="Reasoning">
            <Markdown text={body.text} />
          </article>
        )
      )
    case 'command_execution':
      return <CommandStep threadId={threadId} item={item} body={body} />
    case 'file_change':
      return <PatchSteps changes={body.changes} status={status} />
    case 'todo_list':
      return <PlanStep body={body} current={currentPlan} />
    case 'image_view':
      return <ImageStep itemId={item.id} path={body.path} />
    case 'approval':
      return <DecisionStep body={body} status={status} />
    case 'retry':
      return <RetryStep body={body} status={status} />
    case 'compaction':
      return <Compaction summary={body.summary} status={status} />
    case 'command_input':
      return (
        <Step
          label="Input"
          icon={<Keyboard className="soft" />}
          summary={
            <>
              <span className="step-mark soft">Typed</span> <Literal text={body.chars} clip />
            </>
          }
          details={
            <p>
              <Literal text={body.chars} /> <span className="soft">into</span> <Literal text={body.command} />
            </p>
          }
        />
      )
    case 'tool_error':
      return (
        <Step
          label="Tool error"
          icon={<CircleAlert className="bad" />}
          summary={
            <span className="soft clip">
              <code>{body.tool}</code> · {body.message.split('\n', 1)}
            </span>
          }
          note="nothing ran"
          details={<pre className="step-box step-request prose">{body.message}</pre>}
        />
      )
    case 'notice':
      return (
        <article
          className={body.level === 'warning' ? 'step step-notice warn' : 'step step-notice soft'}
          aria-label="Notice"
        >
          {body.level === 'warning' ? <TriangleAlert /> : <Info />}
          <span className="prose">{body.text}</span>
        </article>
      )
  }
})
