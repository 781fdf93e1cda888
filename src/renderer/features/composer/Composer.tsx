import { ArrowUp, History, MessageSquare, Paperclip, Square } from 'lucide-react'
import { useEffect, useRef, useState } from 'react'
import type { Attachment } from '../../../shared/attachments.ts'
import { messageOf } from '../../../shared/errors.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Project, QueuedMessage, Thread } from '../../../shared/threads.ts'
import { showFailure, call, useAction } from '../../connection/calls.ts'
import { useCommand } from '../../state/commands.ts'
import { isWorking } from '../../state/threads.ts'
import { focusComposer, showTab } from '../../state/view.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { counted } from '../../ui/format.ts'
import { withKeys } from '../../ui/keyboard.tsx'
import { Problem } from '../../ui/Status.tsx'
import { ChecksChip } from '../receipts/index.ts'
import { useCommentCount } from '../review/index.ts'
import { PlacePicker } from '../worktrees/index.ts'
import { useComing, useDroppedFiles } from './attaching.ts'
import { Attachments } from './Attachments.tsx'
import { attach, changeDraft, detach, draftOf, useDraft } from './drafts.ts'
import { MessageBox } from './MessageBox.tsx'
import { ModeChange, ModelPicker, ModePicker, PlanToggle } from './Pickers.tsx'
import { sendDraft } from './sending.ts'
import './composer.css'

const SHOWN_CHARS = 300

/** What a draft holds besides its text. */
function Extras({ threadId }: { threadId: ThreadId }) {
  const comments = useCommentCount(threadId)
  const attachments = useDraft(threadId, (draft) => draft.attachments)
  const aside = useDraft(threadId, (draft) => draft.aside)
  const coming = useComing(threadId)

  function remove({ id }: Attachment): void {
    detach(threadId, [id])
    focusComposer()
    showFailure(call('attachment/remove', { threadId, id }))
  }

  function swap(): void {
    changeDraft(threadId, { text: aside, aside: draftOf(threadId).text })
    focusComposer()
  }

  return (
    <>
      {aside && (
        <button type="button" className="composer-extra row gap-6" title="Swap it with the text below" onClick={swap}>
          <History className="accent" />
          Set aside <span className="fill clip soft">{aside.slice(0, SHOWN_CHARS)}</span>
        </button>
      )}
      {comments > 0 && (
        <button type="button" className="composer-extra row gap-6" onClick={() => showTab('changes')}>
          <MessageSquare className="accent" />
          {counted(comments, 'comment')} <span className="soft">will go with this message</span>
        </button>
      )}
      <Attachments threadId={threadId} attachments={attachments} coming={coming} onRemove={remove} />
    </>
  )
}

function AttachButton({ onFiles }: { onFiles: (files: File[]) => void }) {
  const picker = useRef<HTMLInputElement>(null)
  const choose = () => picker.current?.click()
  useCommand('composer/attach', choose)
  function take(input: HTMLInputElement): void {
    onFiles([...(input.files ?? [])])
    input.value = ''
  }
  return (
    <>
      <IconButton icon={Paperclip} label="Attach files" onClick={choose} />
      <input ref={picker} type="file" multiple hidden onChange={({ target }) => take(target)} />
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
  const stop = () => showFailure(call('turn/stop', { threadId }))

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

  const sending = (when: QueuedMessage['when']) => ({ disabled: busy || !filled, onClick: () => send(when) })
  return (
    <div className="composer fixed">
      <div className="composer-card box" data-planning={thread.planning}>
        <Problem message={unattached ?? problem} />
        <Extras threadId={threadId} />
        <MessageBox thread={thread} onSend={send} onFiles={addFiles} run={run} />
        <div className="composer-tools row gap-4" data-steering={working && filled}>
          <AttachButton onFiles={addFiles} />
          {!thread.parent && <PlanToggle thread={thread} />}
          {project.scripted ? (
            <span className="chip accent composer-model">scripted model</span>
          ) : (
            <ModelPicker thread={thread} />
          )}
          <div className="end row gap-4">
            {working && filled && (
              <>
                <Button {...sending('next')} title="Send when this turn has ended (Alt+Enter)">
                  Queue
                </Button>
                <Button {...sending('steer')} look="primary" title="Join this turn at its next step (Enter)">
                  Steer
                </Button>
              </>
            )}
            {working ? (
              <Button key="stop" aria-label="Stop" title={withKeys('Stop the turn', 'turn/stop')} onClick={stop}>
                <Square className="composer-stop" fill="currentColor" />
              </Button>
            ) : (
              <Button key="send" look="primary" aria-label="Send" title="Send (Enter)" {...sending('next')}>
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
      <div className="composer-terms row gap-2">
        <ModePicker thread={thread} project={project} />
        <PlacePicker thread={thread} project={project} />
        <ChecksChip thread={thread} project={project} />
      </div>
      <ModeChange />
    </div>
  )
}
