import * as z from 'zod'
import { create } from 'zustand'
import { Attachment } from '../../shared/attachments.ts'
import type { AttachmentId, ThreadId } from '../../shared/ids.ts'
import { keep } from '../ui/kept.ts'
import { attempt } from '../ui/problems.ts'
import { focusComposer } from './focus.ts'
import { isHuge } from './size.ts'
import { fenced } from './syntax.ts'
import { textFile, upload } from './uploads.ts'

/** `aside` is what was being written when an earlier message was recalled in its place. */
const Extras = z.object({ attachments: z.array(Attachment), aside: z.string() })
type Draft = z.infer<typeof Extras> & { text: string }

const useDrafts = create<Partial<Record<ThreadId, Draft>>>(() => ({}))
const loaded = new Map<ThreadId, Draft>()

/** Keys for each thread, so that a keystroke writes one text and two tabs do not overwrite each other's drafts. */
const textKey = (threadId: ThreadId) => `draft:${threadId}`
const extrasKey = (threadId: ThreadId) => `draft-extras:${threadId}`

function stored(threadId: ThreadId): Draft {
  const draft = loaded.get(threadId) ?? {
    text: localStorage.getItem(textKey(threadId)) ?? '',
    attachments: [],
    aside: '',
    ...Extras.safeParse(JSON.parse(localStorage.getItem(extrasKey(threadId)) ?? 'null')).data,
  }
  loaded.set(threadId, draft)
  return draft
}

export const draftOf = (threadId: ThreadId) => useDrafts.getState()[threadId] ?? stored(threadId)

export function useDraft<Selected>(threadId: ThreadId, select: (draft: Draft) => Selected): Selected {
  return useDrafts((drafts) => select(drafts[threadId] ?? stored(threadId)))
}

export function changeDraft(threadId: ThreadId, changes: Partial<Draft>): void {
  const draft = { ...draftOf(threadId), ...changes }
  useDrafts.setState({ [threadId]: draft })
  const { text, attachments, aside } = draft
  if ('text' in changes) keep(textKey(threadId), text || null)
  if ('attachments' in changes || 'aside' in changes) {
    keep(extrasKey(threadId), attachments.length > 0 || aside ? JSON.stringify({ attachments, aside }) : null)
  }
}

export const setDraft = (threadId: ThreadId, text: string) => changeDraft(threadId, { text })

/** For a thread that was deleted. */
export const forgetDraft = (threadId: ThreadId) => changeDraft(threadId, { text: '', attachments: [], aside: '' })

export function attach(threadId: ThreadId, files: File[]): Promise<void> {
  return upload(threadId, files, draftOf(threadId).attachments.length, (attachment) =>
    changeDraft(threadId, { attachments: [...draftOf(threadId).attachments, attachment] }),
  )
}

export function detach(threadId: ThreadId, ids: AttachmentId[]): void {
  changeDraft(threadId, { attachments: draftOf(threadId).attachments.filter(({ id }) => !ids.includes(id)) })
}

/** Appends text from elsewhere in the window, such as a terminal's selection. */
export function addToDraft(threadId: ThreadId, text: string): void {
  const written = draftOf(threadId).text.trimEnd()
  if (isHuge(text)) attempt(attach(threadId, [textFile('selection.txt', text)]))
  else setDraft(threadId, `${written}${written && '\n\n'}${fenced(text)}\n`)
  focusComposer()
}

/** Keeps whatever was typed while the message was on its way. A draft that was set aside comes back. */
export function removeSent(threadId: ThreadId, sent: string): void {
  const { text, aside } = draftOf(threadId)
  if (text === sent) changeDraft(threadId, { text: aside, aside: '' })
  else if (text.startsWith(sent)) setDraft(threadId, text.slice(sent.length))
}
