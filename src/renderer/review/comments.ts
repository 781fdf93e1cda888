import * as z from 'zod'
import { create } from 'zustand'
import type { ThreadId } from '../../shared/ids.ts'
import { keep } from '../ui/kept.ts'
import { Comment, messageWith } from './comment.ts'

/** `open` is the comment in the editor, which may be new, and `typed` is the editor's text. */
const Pending = z.object({ saved: z.array(Comment), open: Comment.nullable(), typed: z.string() })
type Pending = z.infer<typeof Pending>

const NONE: Pending = { saved: [], open: null, typed: '' }
const keyOf = (threadId: ThreadId) => `comments:${threadId}`

function stored(): Partial<Record<string, Pending>> {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith('comments:'))
  return Object.fromEntries(keys.map((key) => [key, Pending.safeParse(JSON.parse(localStorage[key])).data]))
}

const useStore = create(stored)
// Another tab's comments would otherwise be overwritten, or sent twice.
addEventListener('storage', ({ key }) => key?.startsWith('comments:') && useStore.setState(stored(), true))

const pendingIn = (threadId: ThreadId) => useStore.getState()[keyOf(threadId)] ?? NONE

function update(threadId: ThreadId, changes: Partial<Pending>): void {
  const pending = { ...pendingIn(threadId), ...changes }
  useStore.setState({ [keyOf(threadId)]: pending })
  keep(keyOf(threadId), pending.open || pending.saved.length > 0 ? JSON.stringify(pending) : null)
}

export function usePending<Selected>(threadId: ThreadId, select: (pending: Pending) => Selected): Selected {
  return useStore((threads) => select(threads[keyOf(threadId)] ?? NONE))
}

export const useCommentCount = (threadId: ThreadId) => usePending(threadId, ({ saved }) => saved.length)

export const typeComment = (threadId: ThreadId, typed: string) => update(threadId, { typed })
export const closeComment = (threadId: ThreadId) => update(threadId, { open: null, typed: '' })

export function saveComment(threadId: ThreadId): void {
  const { saved, open, typed } = pendingIn(threadId)
  if (open && typed.trim()) {
    const comment = { ...open, text: typed.trim() }
    const at = saved.findIndex(({ id }) => id === open.id)
    update(threadId, { saved: at < 0 ? [...saved, comment] : saved.with(at, comment) })
  }
  closeComment(threadId)
}

/** What is being typed into another comment is saved first. */
export function openComment(threadId: ThreadId, comment: Comment): void {
  saveComment(threadId)
  update(threadId, { open: comment, typed: comment.text })
}

/** Gives a new comment other lines, and keeps what was typed. */
export function stretchComment(threadId: ThreadId, comment: Comment): void {
  if (pendingIn(threadId).open?.text === '') update(threadId, { open: comment })
  else openComment(threadId, comment)
}

export function removeComment(threadId: ThreadId, removed: Comment): void {
  update(threadId, { saved: pendingIn(threadId).saved.filter(({ id }) => id !== removed.id) })
}

const onTheirWay = new Map<ThreadId, Comment[]>()

/** The message to send: the text, then the thread's comments. */
export function withComments(threadId: ThreadId, text: string): string {
  const { saved } = pendingIn(threadId)
  onTheirWay.set(threadId, saved)
  return messageWith(saved, text)
}

/** Drops the comments of the last `withComments`. One that was written or edited since stays. */
export function clearComments(threadId: ThreadId): void {
  const sent = new Map(onTheirWay.get(threadId)?.map(({ id, text }) => [id, text]))
  onTheirWay.delete(threadId)
  update(threadId, { saved: pendingIn(threadId).saved.filter(({ id, text }) => sent.get(id) !== text) })
}
