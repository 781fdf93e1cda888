import * as z from 'zod'
import { ThreadId } from '../../../shared/ids.ts'
import { QueuedMessage } from '../../../shared/threads.ts'
import { keptValues } from '../../state/kept.ts'

/** One that an earlier version stored has no `attachments`. */
const Edit = QueuedMessage.extend({ threadId: ThreadId, attachments: QueuedMessage.shape.attachments.default([]) })
export type Edit = z.infer<typeof Edit>

/** Unsaved edits of waiting messages. One outlasts its message, which may be sent while the user types. */
const edits = keptValues('queue-edits', z.array(Edit), [])

export const useEdits = (threadId: ThreadId) => edits.useValue(threadId, (all) => all)

export function setEdit(edit: Edit): void {
  const all = edits.get(edit.threadId)
  const index = all.findIndex(({ id }) => id === edit.id)
  edits.set(edit.threadId, index < 0 ? [...all, edit] : all.with(index, edit))
}

export function dropEdit({ id, threadId }: Edit): void {
  edits.set(
    threadId,
    edits.get(threadId).filter((edit) => edit.id !== id),
  )
}
