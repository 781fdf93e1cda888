import * as z from 'zod'
import type { ThreadId } from '../../../shared/ids.ts'
import { keptValues, withOne } from '../../state/kept.ts'
import { Comment, messageWith } from './comment.ts'

/** `open` is the comment in the editor, which may be new, and `typed` is the editor's text. */
const Pending = z.object({ saved: z.array(Comment), open: Comment.nullable(), typed: z.string() })
type Pending = z.infer<typeof Pending>

const pending = keptValues('comments', Pending, { saved: [], open: null, typed: '' })

export const usePending = pending.usePart

const update = (threadId: ThreadId, changes: Partial<Pending>) =>
  pending.update(threadId, (all) => ({ ...all, ...changes }))

export const useCommentCount = (threadId: ThreadId) => usePending(threadId, ({ saved }) => saved.length)

export const typeComment = (threadId: ThreadId, typed: string) => update(threadId, { typed })
export const closeComment = (threadId: ThreadId) => update(threadId, { open: null, typed: '' })

export function saveComment(threadId: ThreadId): void {
  const { saved, open, typed } = pending.get(threadId)
  if (open && typed.trim()) update(threadId, { saved: withOne(saved, { ...open, text: typed.trim() }) })
  closeComment(threadId)
}

/** What is being typed into another comment is saved first. */
export function openComment(threadId: ThreadId, comment: Comment): void {
  saveComment(threadId)
  update(threadId, { open: comment, typed: comment.text })
}

/** Gives a new comment other lines, and keeps what was typed. */
export function stretchComment(threadId: ThreadId, comment: Comment): void {
  if (pending.get(threadId).open?.text === '') update(threadId, { open: comment })
  else openComment(threadId, comment)
}

export function removeComment(threadId: ThreadId, removed: Comment): void {
  update(threadId, { saved: pending.get(threadId).saved.filter(({ id }) => id !== removed.id) })
}

const onTheirWay = new Map<ThreadId, Comment[]>()

/** The message to send: the text, then the thread's comments. */
export function withComments(threadId: ThreadId, text: string): string {
  const { saved } = pending.get(threadId)
  onTheirWay.set(threadId, saved)
  return messageWith(saved, text)
}

/** Drops the comments of the last `withComments`. One that was written or edited since stays. */
export function clearComments(threadId: ThreadId): void {
  const sent = new Map(onTheirWay.get(threadId)?.map(({ id, text }) => [id, text]))
  onTheirWay.delete(threadId)
  update(threadId, { saved: pending.get(threadId).saved.filter(({ id, text }) => sent.get(id) !== text) })
}
