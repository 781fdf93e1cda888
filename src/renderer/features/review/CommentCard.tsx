import { type KeyboardEvent, useEffect, useRef } from 'react'
import type { ThreadId } from '../../../shared/ids.ts'
import { Button } from '../../ui/Button.tsx'
import { isComposing } from '../../ui/keyboard/composing.ts'
import { Literal, Revealed } from '../../ui/Revealed.tsx'
import { type Comment, excerptOf, rangeOf } from './comment.ts'
import { closeComment, openComment, removeComment, saveComment, typeComment, usePending } from './comments.ts'
import type { CommentRow } from './rows.ts'

interface Props {
  threadId: ThreadId
  /** Hands the keyboard back to the diff. */
  onDone: () => void
}

function Editor({ threadId, comment, onDone }: Props & { comment: Comment }) {
  const typed = usePending(threadId, (pending) => pending.typed)
  const box = useRef<HTMLTextAreaElement>(null)

  useEffect(() => {
    const textarea = box.current
    // An editor that comes back with the page must not take the keyboard from the composer.
    if (!textarea || !textarea.closest('.review')?.matches(':focus-within, :hover')) return undefined
    // A new row is hidden until the list has measured it, and a hidden box takes no focus.
    const watcher = new MutationObserver(focus)
    function focus(): void {
      textarea?.focus()
      textarea?.setSelectionRange(textarea.value.length, textarea.value.length)
      if (document.activeElement === textarea) watcher.disconnect()
    }
    watcher.observe(textarea.closest('.review') ?? textarea, { subtree: true, attributeFilter: ['style'] })
    focus()
    return () => watcher.disconnect()
  }, [])

  function finish(how: typeof saveComment): void {
    how(threadId)
    onDone()
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event) || event.shiftKey || (event.key !== 'Enter' && event.key !== 'Escape')) return
    event.preventDefault()
    finish(event.key === 'Enter' ? saveComment : closeComment)
  }

  return (
    <>
      <textarea
        ref={box}
        rows={3}
        aria-label="Comment"
        placeholder="What should change here?"
        value={typed}
        onChange={({ target }) => typeComment(threadId, target.value)}
        onKeyDown={onKeyDown}
      />
      <footer className="row">
        <small className="soft clip fill">On {rangeOf(comment)}</small>
        <Button look="quiet" onClick={() => finish(closeComment)}>
          Cancel
        </Button>
        <Button look="primary" disabled={!typed.trim()} onClick={() => finish(saveComment)}>
          {comment.text ? 'Save' : 'Add comment'}
        </Button>
      </footer>
    </>
  )
}

export function CommentCard({ threadId, row: { comment, adrift }, onDone }: Props & { row: CommentRow }) {
  const editing = usePending(threadId, ({ open }) => open?.id === comment.id)
  return (
    <div className="review-comment">
      <article className="card" aria-label={`Comment on ${rangeOf(comment)}`}>
        {adrift && (
          <div className="review-quote soft">
            <small>
              Written on <Literal text={comment.path} />, as it was then:
            </small>
            <pre className="literal">
              <Revealed text={excerptOf(comment)} block />
            </pre>
          </div>
        )}
        {editing ? (
          <Editor threadId={threadId} comment={comment} onDone={onDone} />
        ) : (
          <>
            <p className="prose">{comment.text}</p>
            <footer className="row">
              <small className="soft clip fill">On {rangeOf(comment)} · goes with your next message</small>
              <span className="review-actions">
                <button type="button" onClick={() => openComment(threadId, comment)}>
                  Edit
                </button>
                <button
                  type="button"
                  onClick={() => {
                    removeComment(threadId, comment)
                    onDone()
                  }}
                >
                  Remove
                </button>
              </span>
            </footer>
          </>
        )}
      </article>
    </div>
  )
}
