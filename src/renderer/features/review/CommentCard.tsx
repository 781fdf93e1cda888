import { type KeyboardEvent, useEffect, useRef } from 'react'
import type { ThreadId } from '../../../shared/ids.ts'
import { Button } from '../../ui/Button.tsx'
import { focusAtEnd, TextBox } from '../../ui/Form.tsx'
import { isComposing } from '../../ui/keyboard.tsx'
import { Literal, Revealed } from '../../ui/Literal.tsx'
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
      focusAtEnd(textarea)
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
      <TextBox
        ref={box}
        className="bare block"
        aria-label="Comment"
        placeholder="What should change here?"
        value={typed}
        onChange={(text) => typeComment(threadId, text)}
        onKeyDown={onKeyDown}
      />
      <footer className="row gap-4">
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
  function remove(): void {
    removeComment(threadId, comment)
    onDone()
  }
  return (
    <div className="review-comment">
      <article className="card" aria-label={`Comment on ${rangeOf(comment)}`}>
        {adrift && (
          <div className="soft">
            <small>
              Written on <Literal text={comment.path} />, as it was then:
            </small>
            <pre className="review-quote literal scrolls">
              <Revealed text={excerptOf(comment)} block />
            </pre>
          </div>
        )}
        {editing ? (
          <Editor threadId={threadId} comment={comment} onDone={onDone} />
        ) : (
          <>
            <p className="prose">{comment.text}</p>
            <footer className="row gap-4">
              <small className="soft clip fill">On {rangeOf(comment)} · goes with your next message</small>
              <span className="review-actions small soft end">
                <button type="button" onClick={() => openComment(threadId, comment)}>
                  Edit
                </button>
                <button type="button" onClick={remove}>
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
