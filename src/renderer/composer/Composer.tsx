import { MessageSquare, Square } from 'lucide-react'
import { type KeyboardEvent, useEffect } from 'react'
import type { Project, QueuedMessage, Thread } from '../../shared/threads.ts'
import { ChecksChip } from '../checks/ChecksChip.tsx'
import { call } from '../connection/engine.ts'
import { showTab } from '../inspector/tabs.ts'
import { clearComments, useCommentCount, withComments } from '../review/comments.ts'
import { Button } from '../ui/Button.tsx'
import { isComposing } from '../ui/keys.ts'
import { counted } from '../ui/numbers.ts'
import { Problem } from '../ui/Problem.tsx'
import { attempt, useAction } from '../ui/problems.ts'
import { removeSent, setDraft, useDraft } from './drafts.ts'
import { COMPOSER_ID, focusComposer } from './focus.ts'
import { ModelPicker } from './ModelPicker.tsx'
import { ModePicker } from './ModePicker.tsx'
import { checkSize } from './size.ts'
import './composer.css'

/** More than enough to fill the box at its tallest. */
const MIRRORED_CHARS = 5000
const COMPACT = '/compact'

export function Composer({ thread, project }: { thread: Thread; project: Project }) {
  const { id: threadId } = thread
  const text = useDraft(threadId)
  const { busy, problem, run } = useAction()
  const running = thread.state === 'running'
  const typed = text.trim()
  const comments = useCommentCount(threadId)
  const filled = typed !== '' || comments > 0
  const canSend = !busy && filled
  const hinted = typed !== '' && COMPACT.startsWith(typed)

  useEffect(focusComposer, [])

  async function deliver(when: QueuedMessage['when']): Promise<void> {
    const message = { threadId, text: withComments(threadId, text) }
    checkSize(message.text)
    await (running ? call('queue/add', { ...message, when }) : call('turn/start', message))
    clearComments(threadId)
  }

  function send(when: QueuedMessage['when']): void {
    if (!canSend) return
    focusComposer()
    run(async () => {
      await (typed === COMPACT ? call('thread/compact', { threadId }) : deliver(when))
      removeSent(threadId, text)
    })
  }

  function complete(): void {
    setDraft(threadId, COMPACT)
    focusComposer()
  }

  function onKeyDown(event: KeyboardEvent): void {
    const completes = hinted && typed !== COMPACT && (event.key === 'Tab' || event.key === 'Enter')
    if ((!completes && event.key !== 'Enter') || event.shiftKey || isComposing(event)) return
    event.preventDefault()
    if (completes) complete()
    else send(event.altKey ? 'next' : 'steer')
  }

  return (
    <div className="composer card">
      <Problem message={problem} />
      {hinted && (
        <button type="button" className="composer-hint" onClick={complete}>
          <code>{COMPACT}</code> <small className="soft">Replace the model’s history with a summary</small>
        </button>
      )}
      {comments > 0 && (
        <button type="button" className="composer-comments row" onClick={() => showTab('changes')}>
          <MessageSquare className="accent" />
          {counted(comments, 'comment')} <span className="soft">will go with this message</span>
        </button>
      )}
      <div className="composer-text" data-mirror={text.slice(0, MIRRORED_CHARS)}>
        <textarea
          id={COMPOSER_ID}
          rows={2}
          aria-label="Message"
          placeholder={
            running
              ? 'Steer this turn (Enter), or queue what comes next (Alt+Enter)'
              : 'Describe a task, or ask about the code'
          }
          value={text}
          onChange={(event) => setDraft(threadId, event.target.value)}
          onKeyDown={onKeyDown}
        />
      </div>
      <div className="row wrap">
        <ModePicker thread={thread} project={project} />
        {project.scripted ? <span className="chip accent">scripted model</span> : <ModelPicker thread={thread} />}
        <ChecksChip thread={thread} project={project} />
        <div className="end row">
          {running && filled && (
            <>
              <Button disabled={busy} title="Send when this turn has ended (Alt+Enter)" onClick={() => send('next')}>
                Queue
              </Button>
              <Button
                look="primary"
                disabled={busy}
                title="Join this turn at its next step (Enter)"
                onClick={() => send('steer')}
              >
                Steer
              </Button>
            </>
          )}
          {running ? (
            <Button key="stop" onClick={() => attempt(call('turn/stop', { threadId }))}>
              <Square className="composer-stop" fill="currentColor" />
              Stop
            </Button>
          ) : (
            <Button key="send" look="primary" disabled={!canSend} onClick={() => send('next')}>
              Send
            </Button>
          )}
        </div>
      </div>
    </div>
  )
}
