import type { ThreadId, TurnId } from '../../../shared/ids.ts'
import type { BodyOf, ItemStatus } from '../../../shared/items.ts'
import { useCanAct } from '../../state/actingThread.ts'
import { CopyButton } from '../../ui/CopyButton.tsx'
import { Markdown } from '../../ui/text/Markdown.tsx'
import { Sources } from '../../ui/text/WebLink.tsx'
import { Attachments } from '../composer/index.ts'
import { EditAndRetry } from '../undo/index.ts'

interface UserProps {
  threadId: ThreadId
  /** The turn that it opens, if it opens one. */
  turnId: TurnId | null
  body: BodyOf<'user_message'>
}

export function UserMessage({ threadId, turnId, body: { text, attachments = [] } }: UserProps) {
  const canAct = useCanAct()
  return (
    <div className="message">
      <Attachments threadId={threadId} attachments={attachments} />
      {text && (
        <div className="message-own">
          <CopyButton label="Copy the message" text={text} />
          {turnId && canAct && <EditAndRetry threadId={threadId} turnId={turnId} original={text} />}
          <article className="message-user prose" aria-label="You">
            {text}
          </article>
        </div>
      )}
    </div>
  )
}

export function AgentMessage({
  body: { text, sources = [] },
  status,
}: {
  body: BodyOf<'agent_message'>
  status: ItemStatus
}) {
  return (
    <article className="message message-agent" aria-label="Agent">
      <Markdown text={text} />
      {sources.length > 0 && <Sources sources={sources} />}
      {status !== 'in_progress' && <CopyButton label="Copy the message" text={text} />}
    </article>
  )
}
