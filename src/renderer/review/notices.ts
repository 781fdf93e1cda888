import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { ThreadId } from '../../shared/ids.ts'

export type Notice = { threadId: ThreadId } & (
  | { kind: 'reverted'; revertId: string; path: string; whole: boolean }
  | { kind: 'committed'; revision: string; count: number }
)

/** Of all threads together. */
const MOST_KEPT = 200

/** Newest first. A revert's notice outlasts a reload, since it holds the only way to put the change back. */
export const useNotices = create(
  persist((): { notices: Notice[] } => ({ notices: [] }), {
    name: 'review-notices',
    partialize: ({ notices }) => ({ notices: notices.filter(({ kind }) => kind === 'reverted').slice(0, MOST_KEPT) }),
  }),
)

export function addNotice(notice: Notice): void {
  useNotices.setState(({ notices }) => ({ notices: [notice, ...notices] }))
}

export function dismissNotice(notice: Notice): void {
  useNotices.setState(({ notices }) => ({ notices: notices.filter((other) => other !== notice) }))
}
