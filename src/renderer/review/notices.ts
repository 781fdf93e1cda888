import { create } from 'zustand'
import type { ThreadId } from '../../shared/ids.ts'

export type Notice = { threadId: ThreadId } & (
  | { kind: 'reverted'; revertId: string; path: string; whole: boolean }
  | { kind: 'committed'; revision: string; count: number }
)

/** Newest first. They outlast the tab, since a notice holds the only way to put a revert back. */
export const useNotices = create<Notice[]>(() => [])

export function addNotice(notice: Notice): void {
  useNotices.setState((notices) => [notice, ...notices], true)
}

export function dismissNotice(notice: Notice): void {
  useNotices.setState((notices) => notices.filter((other) => other !== notice), true)
}
