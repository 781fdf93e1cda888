import { CircleAlert, Info, Keyboard, TriangleAlert } from 'lucide-react'
import { memo } from 'react'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Item } from '../../../shared/items.ts'
import { ActingThread } from '../../state/actingThread.ts'
import { useApp } from '../../state/appState.ts'
import { useLiveItem } from '../../state/threadState.ts'
import { Literal } from '../../ui/Revealed.tsx'
import { Markdown } from '../../ui/text/Markdown.tsx'
import { ChildStep } from './ChildStep.tsx'
import { CommandStep } from './CommandStep.tsx'
import { Compaction } from './Compaction.tsx'
import { DecisionStep } from './DecisionStep.tsx'
import { ExplorationStep } from './ExplorationStep.tsx'
import { HiddenNotice } from './HiddenNotice.tsx'
import { ImageStep } from './ImageStep.tsx'
import { LandingStep } from './LandingStep.tsx'
import { AgentMessage, UserMessage } from './Messages.tsx'
import { NoteStep } from './NoteStep.tsx'
import { PatchSteps } from './PatchSteps.tsx'
import { PlanStep } from './PlanStep.tsx'
import { RetryStep } from './RetryStep.tsx'
import { Step } from './Step.tsx'
import { ToolStep } from './ToolStep.tsx'
import { WebFetchStep, WebSearchStep } from './WebSteps.tsx'

interface Props {
  threadId: ThreadId
  item: Item
  currentPlan: boolean
  opensTurn: boolean
}

function Content({ threadId, item, currentPlan, opensTurn }: Props) {
  const { body, status } = item
  switch (body.type) {
    case 'user_message':
      return <UserMessage threadId={threadId} turnId={opensTurn ? item.turnId : null} body={body} />
    case 'agent_message':
      return <AgentMessage body={body} status={status} />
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
      return <DecisionStep itemId={item.id} body={body} status={status} />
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
          failed
          icon={<CircleAlert className="bad" />}
          summary={
            <span className="soft clip">
              <code>{body.tool}</code> · {body.message.split('\n', 1)}
            </span>
          }
          aside="nothing ran"
          details={<pre className="step-box step-request prose">{body.message}</pre>}
        />
      )
    case 'notice':
      if (body.secretFiles)
        return body.secretFiles.map((file) => <HiddenNotice key={file} threadId={threadId} file={file} />)
      return (
        <article
          className={body.level === 'warning' ? 'step step-notice remark warn' : 'step step-notice remark soft'}
          aria-label="Notice"
        >
          {body.level === 'warning' ? <TriangleAlert /> : <Info />}
          <span className="prose">{body.text}</span>
        </article>
      )
    case 'exploration':
      return <ExplorationStep body={body} status={status} />
    case 'web_search':
      return <WebSearchStep body={body} status={status} />
    case 'web_fetch':
      return <WebFetchStep body={body} status={status} />
    case 'mcp_tool_call':
      return <ToolStep itemId={item.id} body={body} status={status} />
    case 'note':
      return <NoteStep body={body} />
    case 'child_agent':
      return <ChildStep body={body} status={status} />
    case 'landing':
      return <LandingStep body={body} status={status} />
  }
}

export const ItemRow = memo(function ItemRow(props: Props) {
  const { threadId, item } = props
  const live = useLiveItem(item)
  const archived = useApp(({ threads }) => threads.find(({ id }) => id === threadId)?.archived)
  return (
    <ActingThread value={archived ? null : threadId}>
      <Content {...props} item={live} />
    </ActingThread>
  )
})
