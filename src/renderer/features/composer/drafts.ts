import * as z from 'zod'
import { Attachment } from '../../../shared/attachments.ts'
import type { AttachmentId, ThreadId } from '../../../shared/ids.ts'
import { showFailure } from '../../connection/calls.ts'
import { kept, keptValues, setKept } from '../../state/kept.ts'
import { focusComposer } from '../../state/view.ts'
import { textFile, upload } from './attaching.ts'
import { fenced } from './syntax.ts'

const HUGE_CHARS = 10_000

/** Text this long is attached as a file instead of filling the box. */
export const isHuge = (text: string) => text.length > HUGE_CHARS

/** `aside` is what was being written when an earlier message was recalled in its place. */
const Extras = z.object({ attachments: z.array(Attachment), aside: z.string() })
type Draft = z.infer<typeof Extras> & { text: string }

/** Apart from the text, so that a keystroke writes only that. */
const extras = keptValues('draft-extras', Extras, { attachments: [], aside: '' })

export const draftOf = (threadId: ThreadId): Draft => ({
  ...extras.get(threadId),
  text: kept(`draft:${threadId}`) ?? '',
})

export const useDraft = <Selected>(threadId: ThreadId, select: (draft: Draft) => Selected): Selected =>
  extras.usePart(threadId, () => select(draftOf(threadId)))

export function changeDraft(threadId: ThreadId, changes: Partial<Draft>): void {
  const { text, ...others } = { ...draftOf(threadId), ...changes }
  extras.set(threadId, others)
  setKept(`draft:${threadId}`, text || null)
}

export const setDraft = (threadId: ThreadId, text: string) => changeDraft(threadId, { text })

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
  if (isHuge(text)) showFailure(attach(threadId, [textFile('selection.txt', text)]))
  else setDraft(threadId, `${written}${written && '\n\n'}${fenced(text)}\n`)
  focusComposer()
}

/** Keeps whatever was typed while the message was on its way. A draft that was set aside comes back. */
export function removeSent(threadId: ThreadId, sent: string): void {
  const { text, aside } = draftOf(threadId)
  if (text === sent) changeDraft(threadId, { text: aside, aside: '' })
  else if (text.startsWith(sent)) setDraft(threadId, text.slice(sent.length))
}
