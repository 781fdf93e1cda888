import * as z from 'zod'
import { ThreadId } from '../../../shared/ids.ts'
import { keptValues } from '../../state/kept.ts'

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
export type Notice = z.infer<typeof Notice>

/** Newest first. They are kept until dismissed, since a revert's holds the only way to put the change back. */
const notices = keptValues('notices', z.array(Notice), [])

export const useNotices = (threadId: ThreadId) => notices.useValue(threadId, (all) => all)
export const idOf = (notice: Notice) => (notice.kind === 'reverted' ? notice.revertId : notice.revision)

/** Only the latest commit is worth a line. */
export function addNotice(notice: Notice): void {
  notices.set(notice.threadId, [notice, ...notices.get(notice.threadId).filter(({ kind }) => kind === 'reverted')])
}

export function dismissNotice(notice: Notice): void {
  notices.set(
    notice.threadId,
    notices.get(notice.threadId).filter((other) => idOf(other) !== idOf(notice)),
  )
}
