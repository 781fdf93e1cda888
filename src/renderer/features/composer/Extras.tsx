import { History, MessageSquare } from 'lucide-react'
import { useShallow } from 'zustand/react/shallow'
import type { Attachment } from '../../../shared/attachments.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { call } from '../../connection/engine.ts'
import { attempt } from '../../connection/problems.ts'
import { focusComposer } from '../../state/composerFocus.ts'
import { showTab } from '../../state/inspector.ts'
import { counted } from '../../ui/numbers.ts'
import { useCommentCount } from '../review/index.ts'
import { Attachments } from './Attachments.tsx'
import { changeDraft, detach, draftOf, useDraft } from './drafts.ts'
import { useUploads } from './uploads.ts'

const SHOWN_CHARS = 300

/** What a draft holds besides its text. */
export function Extras({ threadId }: { threadId: ThreadId }) {
  const comments = useCommentCount(threadId)
  const attachments = useDraft(threadId, (draft) => draft.attachments)
  const aside = useDraft(threadId, (draft) => draft.aside)
  const coming = useUploads(
    useShallow(({ uploads }) => uploads.filter((upload) => upload.threadId === threadId).map(({ name }) => name)),
  )

  function remove({ id }: Attachment): void {
    detach(threadId, [id])
    focusComposer()
    attempt(call('attachment/remove', { threadId, id }))
  }

  function swap(): void {
    changeDraft(threadId, { text: aside, aside: draftOf(threadId).text })
    focusComposer()
  }

  return (
    <>
      {aside && (
        <button type="button" className="composer-extra row" title="Swap it with the text below" onClick={swap}>
          <History className="accent" />
          Set aside <span className="fill clip soft">{aside.slice(0, SHOWN_CHARS)}</span>
        </button>
      )}
      {comments > 0 && (
        <button type="button" className="composer-extra row" onClick={() => showTab('changes')}>
          <MessageSquare className="accent" />
          {counted(comments, 'comment')} <span className="soft">will go with this message</span>
        </button>
      )}
      <Attachments threadId={threadId} attachments={attachments} coming={coming} onRemove={remove} />
    </>
  )
}
