import { Check, MessageSquare, Undo2, X } from 'lucide-react'
import type { ReactNode } from 'react'
import * as z from 'zod'
import { ThreadId } from '../../../shared/ids.ts'
import { call, checkSize, useAction } from '../../connection/calls.ts'
import { keptValues } from '../../state/kept.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { counted } from '../../ui/format.ts'
import { Literal } from '../../ui/Literal.tsx'
import { Problem } from '../../ui/Status.tsx'
import { clearComments, saveComment, useCommentCount, withComments } from './comments.ts'

const Notice = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('reverted'),
    threadId: ThreadId,
    revertId: z.string(),
    path: z.string(),
    whole: z.boolean(),
  }),
  z.object({ kind: z.literal('committed'), threadId: ThreadId, revision: z.string(), count: z.int() }),
])
type Notice = z.infer<typeof Notice>

/** Newest first. They are kept until dismissed, since a revert's holds the only way to put the change back. */
const notices = keptValues('notices', z.array(Notice), [])

const idOf = (notice: Notice) => (notice.kind === 'reverted' ? notice.revertId : notice.revision)

/** Only the latest commit is worth a line. */
export function addNotice(notice: Notice): void {
  notices.update(notice.threadId, (all) => [notice, ...all.filter(({ kind }) => kind === 'reverted')])
}

interface LineProps {
  /** What the line offers. Its failure shows below. */
  action?: { verb: string; look?: 'primary'; act: () => Promise<void> }
  onDismiss?: () => void
  children: ReactNode
}

function FooterLine({ action, onDismiss, children }: LineProps) {
  const { busy, problem, run } = useAction()
  return (
    <div className="review-notice line-above fixed">
      <div className="row">
        {children}
        {action && (
          <Button look={action.look} disabled={busy} onClick={() => run(action.act)}>
            {action.verb}
          </Button>
        )}
        {onDismiss && <IconButton icon={X} label="Dismiss" onClick={onDismiss} />}
      </div>
      <Problem message={problem} />
    </div>
  )
}

function NoticeRow({ notice }: { notice: Notice }) {
  const dismiss = () => notices.update(notice.threadId, (all) => all.filter((other) => idOf(other) !== idOf(notice)))
  if (notice.kind === 'committed') {
    return (
      <FooterLine onDismiss={dismiss}>
        <Check className="good" />
        <output className="clip fill">
          Committed {counted(notice.count, 'file')} as <code>{notice.revision}</code>
        </output>
      </FooterLine>
    )
  }
  const { threadId, revertId, path, whole } = notice
  const putBack = () => call('changes/restore', { threadId, revertId }).then(dismiss)
  return (
    <FooterLine action={{ verb: 'Put back', act: putBack }} onDismiss={dismiss}>
      <Undo2 className="soft" />
      <output className="clip fill" title={path}>
        Reverted {!whole && 'a hunk of '}
        <Literal text={path} clip />
      </output>
    </FooterLine>
  )
}

async function sendComments(threadId: ThreadId): Promise<void> {
  saveComment(threadId)
  const text = withComments(threadId, '')
  checkSize(text)
  await call('queue/add', { threadId, when: 'next', text })
  clearComments(threadId)
}

export function Footer({ threadId }: { threadId: ThreadId }) {
  const count = useCommentCount(threadId)
  const shown = notices.useValue(threadId)
  return (
    <>
      <div className="review-notices fixed scrolls">
        {shown.map((notice) => (
          <NoticeRow key={idOf(notice)} notice={notice} />
        ))}
      </div>
      {count > 0 && (
        <FooterLine action={{ verb: 'Send comments', look: 'primary', act: () => sendComments(threadId) }}>
          <MessageSquare className="soft" />
          <span className="clip fill">{counted(count, 'comment')} to send</span>
        </FooterLine>
      )}
    </>
  )
}
