import { Check, MessageSquare, Undo2, X } from 'lucide-react'
import type { ThreadId } from '../../../shared/ids.ts'
import { call } from '../../connection/engine.ts'
import { checkSize } from '../../connection/messageSize.ts'
import { useAction } from '../../connection/problems.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { counted } from '../../ui/numbers.ts'
import { Problem } from '../../ui/Problem.tsx'
import { Literal } from '../../ui/Revealed.tsx'
import { clearComments, saveComment, useCommentCount, withComments } from './comments.ts'
import { dismissNotice, idOf, type Notice, useNotices } from './notices.ts'

function NoticeRow({ notice }: { notice: Notice }) {
  const { busy, problem, run } = useAction()
  const putBack = (revertId: string) =>
    run(async () => {
      await call('changes/restore', { threadId: notice.threadId, revertId })
      dismissNotice(notice)
    })
  return (
    <div className="review-notice">
      <div className="row">
        {notice.kind === 'reverted' ? (
          <>
            <Undo2 className="soft" />
            <output className="clip fill" title={notice.path}>
              Reverted {!notice.whole && 'a hunk of '}
              <Literal text={notice.path} clip />
            </output>
            <Button disabled={busy} onClick={() => putBack(notice.revertId)}>
              Put back
            </Button>
          </>
        ) : (
          <>
            <Check className="good" />
            <output className="clip fill">
              Committed {counted(notice.count, 'file')} as <code>{notice.revision}</code>
            </output>
          </>
        )}
        <IconButton icon={X} label="Dismiss" onClick={() => dismissNotice(notice)} />
      </div>
      <Problem message={problem} />
    </div>
  )
}

function SendComments({ threadId }: { threadId: ThreadId }) {
  const count = useCommentCount(threadId)
  const { busy, problem, run } = useAction()
  if (count === 0) return null

  async function send(): Promise<void> {
    saveComment(threadId)
    const text = withComments(threadId, '')
    checkSize(text)
    await call('queue/add', { threadId, when: 'next', text })
    clearComments(threadId)
  }

  return (
    <div className="review-notice">
      <div className="row">
        <MessageSquare className="soft" />
        <span className="clip fill">{counted(count, 'comment')} to send</span>
        <Button look="primary" disabled={busy} onClick={() => run(send)}>
          Send comments
        </Button>
      </div>
      <Problem message={problem} />
    </div>
  )
}

export function Footer({ threadId }: { threadId: ThreadId }) {
  const notices = useNotices(threadId)
  return (
    <>
      <div className="review-notices">
        {notices.map((notice) => (
          <NoticeRow key={idOf(notice)} notice={notice} />
        ))}
      </div>
      <SendComments threadId={threadId} />
    </>
  )
}
