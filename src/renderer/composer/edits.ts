import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { QueuedId, ThreadId } from '../../shared/ids.ts'
import type { QueuedMessage } from '../../shared/threads.ts'

/** One that an earlier version stored has no `attachments`. */
export type Edit = Omit<QueuedMessage, 'attachments'> & Partial<QueuedMessage> & { threadId: ThreadId }

/** Unsaved edits of waiting messages. One outlasts its message, which may be sent while the user types. */
export const useEdits = create(persist((): { edits: Edit[] } => ({ edits: [] }), { name: 'queue-edits' }))

export function setEdit(edit: Edit): void {
  useEdits.setState(({ edits }) => {
    const index = edits.findIndex(({ id }) => id === edit.id)
    return { edits: index < 0 ? [...edits, edit] : edits.with(index, edit) }
  })
}

export function dropEdit(dropped: QueuedId): void {
  useEdits.setState(({ edits }) => ({ edits: edits.filter(({ id }) => id !== dropped) }))
}
