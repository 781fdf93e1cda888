import { ChevronRight, EyeOff, Info, TriangleAlert } from 'lucide-react'
import type { ProjectId, ThreadId } from '../../../shared/ids.ts'
import type { ItemStatus } from '../../../shared/items.ts'
import { useListedThread } from '../../state/appState.ts'
import { useOpen } from '../../state/opened.ts'
import { useCanAct } from '../../state/threads.ts'
import { CopyButton } from '../../ui/Button.tsx'
import { Literal } from '../../ui/Literal.tsx'
import { Spinner } from '../../ui/Status.tsx'
import { Sources } from '../../ui/text/Links.tsx'
import { Markdown } from '../../ui/text/Markdown.tsx'
import { RevealButton, useSecretFiles } from '../access/index.ts'
import { Attachments } from '../composer/index.ts'
import { EditAndRetry } from '../undo/index.ts'
import { Step, type StepProps } from './Step.tsx'

export function UserMessage({ threadId, turnId, opensTurn, body }: StepProps<'user_message'>) {
  const { text, attachments = [] } = body
  const canAct = useCanAct()
  return (
    <div className="message message-text">
      <Attachments threadId={threadId} attachments={attachments} />
      {text && (
        <div className="message-own">
          <CopyButton label="Copy the message" text={text} />
          {opensTurn && canAct && <EditAndRetry threadId={threadId} turnId={turnId} original={text} />}
          <article className="message-user raised scrolls prose" aria-label="You">
            {text}
          </article>
        </div>
      )}
    </div>
  )
}

export function AgentMessage({ body: { text, sources = [] }, status }: StepProps<'agent_message'>) {
  return (
    <article className="message message-text message-agent copyable" aria-label="Agent">
      <Markdown text={text} />
      {sources.length > 0 && <Sources sources={sources} />}
      {status !== 'in_progress' && <CopyButton label="Copy the message" text={text} />}
    </article>
  )
}

function Action({ projectId, file }: { projectId: ProjectId; file: string }) {
  const secret = useSecretFiles(projectId)?.find((each) => each.file === file)
  if (!secret) return null
  return (
    <>
      {secret.revealed && <small className="warn">revealed</small>}
      <RevealButton projectId={projectId} secret={secret} />
    </>
  )
}

/** Says that the model got placeholders for a file's values. */
function HiddenNotice({ threadId, file }: { threadId: ThreadId; file: string }) {
  const projectId = useListedThread(threadId)?.projectId
  return (
    <Step
      label="Hidden values"
      icon={EyeOff}
      summary={
        <span className="soft clip">
          The model got placeholders for secret values from <Literal text={file} />
        </span>
      }
      action={projectId && <Action projectId={projectId} file={file} />}
    />
  )
}

export function Reasoning({ body: { text } }: StepProps<'reasoning'>) {
  if (!text) return null
  return (
    <article className="step step-text soft" aria-label="Reasoning">
      <Markdown text={text} />
    </article>
  )
}

export function Notice({ threadId, body: { secretFiles, level, text } }: StepProps<'notice'>) {
  if (secretFiles) return secretFiles.map((file) => <HiddenNotice key={file} threadId={threadId} file={file} />)
  return (
    <article className={`step step-text remark ${level === 'warning' ? 'warn' : 'soft'}`} aria-label="Notice">
      {level === 'warning' ? <TriangleAlert /> : <Info />}
      <span className="prose">{text}</span>
    </article>
  )
}

const titles: Record<ItemStatus, string> = {
  in_progress: 'Compacting the history',
  completed: 'History compacted',
  failed: 'Compaction failed, and the history was kept',
  interrupted: 'Compaction was stopped, and the history was kept',
}

export function Compaction({ body: { summary }, status }: StepProps<'compaction'>) {
  const [open, toggle] = useOpen('summary', false)
  return (
    <article className="compaction grid gap-8" aria-label="Compaction">
      <small className={status === 'failed' ? 'divider row warn' : 'divider row soft'}>
        {status === 'in_progress' && <Spinner />}
        {status === 'completed' ? (
          <button type="button" className="row gap-2" aria-expanded={open} onClick={toggle}>
            {titles[status]}
            <ChevronRight className="chevron" />
          </button>
        ) : (
          titles[status]
        )}
      </small>
      {open && summary && (
        <div className="step-box step-request grid">
          <small className="soft">From here on, the model has this summary in place of what came before.</small>
          <Markdown text={summary} />
        </div>
      )}
    </article>
  )
}
