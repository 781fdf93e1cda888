import { Square } from 'lucide-react'
import { type KeyboardEvent, useEffect } from 'react'
import type { Project, QueuedMessage, Thread } from '../../shared/threads.ts'
import { call } from '../connection/engine.ts'
import { Button } from '../ui/Button.tsx'
import { isComposing } from '../ui/keys.ts'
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
  const canSend = !busy && typed !== ''
  const hinted = typed !== '' && COMPACT.startsWith(typed)

  useEffect(focusComposer, [])

  function send(when: QueuedMessage['when']): void {
    if (!canSend) return
    focusComposer()
    run(async () => {
      checkSize(text)
      if (typed === COMPACT) await call('thread/compact', { threadId })
      else if (running) await call('queue/add', { threadId, when, text })
      else await call('turn/start', { threadId, text })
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
        <div className="end row">
          {running && typed !== '' && (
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
