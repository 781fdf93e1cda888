import { ArrowUp, Paperclip, Square } from 'lucide-react'
import { useEffect, useRef, useState } from 'react'
import { messageOf } from '../../../shared/errors.ts'
import type { Project, QueuedMessage, Thread } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { attempt, useAction } from '../../connection/problems.ts'
import { useCommand } from '../../state/commands.ts'
import { focusComposer } from '../../state/composerFocus.ts'
import { isWorking } from '../../state/threadFacts.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { withKeys } from '../../ui/keyboard/keyboard.ts'
import { Problem } from '../../ui/Problem.tsx'
import { ChecksChip } from '../receipts/index.ts'
import { useCommentCount } from '../review/index.ts'
import { PlacePicker } from '../worktrees/index.ts'
import { attach, useDraft } from './drafts.ts'
import { useDroppedFiles } from './drops.ts'
import { Extras } from './Extras.tsx'
import { MessageBox } from './MessageBox.tsx'
import { ModeChange } from './ModeChange.tsx'
import { ModelPicker } from './ModelPicker.tsx'
import { ModePicker } from './ModePicker.tsx'
import { PlanToggle } from './PlanToggle.tsx'
import { sendDraft } from './sending.ts'
import './composer.css'

function AttachButton({ onFiles }: { onFiles: (files: File[]) => void }) {
  const picker = useRef<HTMLInputElement>(null)
  const choose = () => picker.current?.click()
  useCommand('composer/attach', choose)
  return (
    <>
      <IconButton icon={Paperclip} label="Attach files" onClick={choose} />
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])])
          target.value = ''
        }}
      />
    </>
  )
}

export function Composer({ thread, project }: { thread: Thread; project: Project }) {
  const { id: threadId } = thread
  const { busy, problem, run } = useAction()
  const working = isWorking(thread)
  const written = useDraft(threadId, ({ text, attachments }) => /\S/.test(text) || attachments.length > 0)
  const filled = useCommentCount(threadId) > 0 || written
  // Apart from sending, so that Enter counts while a file is on its way.
  const [unattached, setUnattached] = useState<string | null>(null)
  const held = useDroppedFiles(addFiles)
  const stop = () => attempt(call('turn/stop', { threadId }))

  useEffect(focusComposer, [])
  useCommand('composer/focus', focusComposer)
  useCommand('turn/stop', thread.state === 'running' ? stop : null)

  function addFiles(files: File[]): void {
    focusComposer()
    setUnattached(null)
    attach(threadId, files).catch((error: unknown) => setUnattached(messageOf(error)))
  }

  function send(when: QueuedMessage['when']): void {
    if (busy || !filled) return
    focusComposer()
    setUnattached(null)
    run(() => sendDraft(thread, when))
  }

  return (
    <div className="composer">
      <div className="composer-card" data-planning={thread.planning}>
        <Problem message={unattached ?? problem} />
        <Extras threadId={threadId} />
        <MessageBox thread={thread} onSend={send} onFiles={addFiles} run={run} />
        <div className="composer-tools row" data-steering={working && filled}>
          <AttachButton onFiles={addFiles} />
          {!thread.parent && <PlanToggle thread={thread} />}
          {project.scripted ? (
            <span className="chip accent composer-model">scripted model</span>
          ) : (
            <ModelPicker thread={thread} />
          )}
          <div className="end row">
            {working && filled && (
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
            {working ? (
              <Button key="stop" aria-label="Stop" title={withKeys('Stop the turn', 'turn/stop')} onClick={stop}>
                <Square className="composer-stop" fill="currentColor" />
              </Button>
            ) : (
              <Button
                key="send"
                look="primary"
                aria-label="Send"
                title="Send (Enter)"
                disabled={busy || !filled}
                onClick={() => send('next')}
              >
                <ArrowUp />
              </Button>
            )}
          </div>
        </div>
        {held && (
          <p className="composer-drop row accent">
            <Paperclip />
            Drop to attach
          </p>
        )}
      </div>
      <div className="composer-terms row">
        <ModePicker thread={thread} project={project} />
        <PlacePicker thread={thread} project={project} />
        <ChecksChip thread={thread} project={project} />
      </div>
      <ModeChange />
    </div>
  )
}
