import { Square } from 'lucide-react'
import { type KeyboardEvent, useEffect } from 'react'
import { Refusal } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import type { Project, Thread } from '../../shared/threads.ts'
import { useApp } from '../connection/appState.ts'
import { call } from '../connection/engine.ts'
import { showSettings } from '../shell/view.ts'
import { Button } from '../ui/Button.tsx'
import { isComposing } from '../ui/keys.ts'
import { Problem } from '../ui/Problem.tsx'
import { attempt, useAction } from '../ui/problems.ts'
import { removeSent, setDraft, useDraft } from './drafts.ts'
import { COMPOSER_ID, focusComposer } from './focus.ts'
import { ModePicker } from './ModePicker.tsx'
import './composer.css'

/** More than enough to fill the box at its tallest. */
const MIRRORED_CHARS = 5000

function ModelChip({ scripted }: { scripted: boolean }) {
  const model = useApp(({ setup }) => setup.connection?.model)
  if (scripted) return <span className="chip accent">scripted model</span>
  return (
    <button
      type="button"
      className={model ? 'chip composer-model' : 'chip warn'}
      title="Change the model"
      onClick={() => showSettings(true)}
    >
      <span className="clip">{model ?? 'Connect a model'}</span>
    </button>
  )
}

export function Composer({ thread, project }: { thread: Thread; project: Project }) {
  const text = useDraft(thread.id)
  const { busy, problem, run } = useAction()
  const running = thread.state === 'running'
  const canSend = !running && !busy && text.trim() !== ''

  useEffect(focusComposer, [])

  function send(): void {
    if (!canSend) return
    focusComposer()
    run(async () => {
      // Checked here too, because the socket closes on a frame far past the limit instead of answering it.
      if (new Blob([text]).size > limits.message) {
        throw new Refusal(`A message can hold ${formatSize(limits.message)}. Put the text in a file and name that.`)
      }
      await call('turn/start', { threadId: thread.id, text })
      removeSent(thread.id, text)
    })
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || isComposing(event)) return
    event.preventDefault()
    send()
  }

  return (
    <div className="composer card">
      <Problem message={problem} />
      <div className="composer-text" data-mirror={text.slice(0, MIRRORED_CHARS)}>
        <textarea
          id={COMPOSER_ID}
          rows={2}
          aria-label="Message"
          placeholder={
            running ? 'Write your next message while this turn runs' : 'Describe a task, or ask about the code'
          }
          value={text}
          onChange={(event) => setDraft(thread.id, event.target.value)}
          onKeyDown={onKeyDown}
        />
      </div>
      <div className="row">
        <ModePicker thread={thread} project={project} />
        <ModelChip scripted={project.scripted} />
        <span className="fill" />
        {running ? (
          <Button key="stop" onClick={() => attempt(call('turn/stop', { threadId: thread.id }))}>
            <Square className="composer-stop" fill="currentColor" />
            Stop
          </Button>
        ) : (
          <Button key="send" look="primary" disabled={!canSend} onClick={send}>
            Send
          </Button>
        )}
      </div>
    </div>
  )
}
