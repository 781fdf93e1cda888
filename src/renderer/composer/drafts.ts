import { create } from 'zustand'
import type { ThreadId } from '../../shared/ids.ts'

const useDrafts = create<Partial<Record<ThreadId, string>>>(() => ({}))

/** A key for each thread, so that two tabs do not overwrite each other's drafts. */
const keyOf = (threadId: ThreadId) => `draft:${threadId}`
const stored = (threadId: ThreadId) => localStorage.getItem(keyOf(threadId)) ?? ''

export const useDraft = (threadId: ThreadId) => useDrafts((drafts) => drafts[threadId] ?? stored(threadId))

export function setDraft(threadId: ThreadId, text: string): void {
  useDrafts.setState({ [threadId]: text })
  try {
    if (text) localStorage.setItem(keyOf(threadId), text)
    else localStorage.removeItem(keyOf(threadId))
  } catch {
    // Past the browser's quota, the draft lasts as long as the page.
  }
}

/** Keeps whatever was typed while the message was on its way. */
export function removeSent(threadId: ThreadId, sent: string): void {
  const draft = useDrafts.getState()[threadId] ?? stored(threadId)
  if (draft.startsWith(sent)) setDraft(threadId, draft.slice(sent.length))
}
