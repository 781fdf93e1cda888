import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { ItemId } from '../../shared/ids.ts'

/** An edited plan or a half-written answer, which outlasts a switch of thread and a reload. */
const useDrafts = create(persist((): Partial<Record<ItemId, string>> => ({}), { name: 'answers' }))

export const useAnswerDraft = (itemId: ItemId) => useDrafts((drafts) => drafts[itemId])

export function setAnswerDraft(itemId: ItemId, text: string): void {
  useDrafts.setState({ [itemId]: text })
}

export function dropAnswerDraft(itemId: ItemId): void {
  useDrafts.setState(({ [itemId]: _dropped, ...others }) => others, true)
}
