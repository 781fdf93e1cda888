import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { ContestId, ProjectId, ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'

type Page = { kind: 'settings' } | { kind: 'overview' } | { kind: 'contest'; contestId: ContestId }

interface View {
  selected: Pick<Thread, 'id' | 'projectId'> | null
  /** What covers the selected thread. */
  page: Page | null
}

export const useView = create(
  persist((): View => ({ selected: null, page: null }), {
    name: 'view',
    partialize: ({ selected }) => ({ selected }),
  }),
)

/** A thread that is not loaded yet is read by its screen. */
export function showThread({ id, projectId }: Pick<Thread, 'id' | 'projectId'>): void {
  useView.setState({ selected: { id, projectId }, page: null })
}

export const showPage = (page: Page | null) => useView.setState({ page })

export type SectionId = 'general' | 'models' | 'instructions' | 'mcp' | 'web' | 'sandbox' | 'storage' | ProjectId

/** The settings open where they were left. */
export const useSection = create((): SectionId => 'general')

export function openSettings(section: SectionId): void {
  useSection.setState(section, true)
  showPage({ kind: 'settings' })
}

/** The thread on screen: none while a page covers it. */
export const shownThreadId = ({ page, selected }: View) => (page ? undefined : selected?.id)
export const useShownThreadId = () => useView(shownThreadId)

/** The item that a thread's timeline is to scroll to, with the text to mark in it. */
export const useJump = create((): { threadId: ThreadId; position: number; text: string } | null => null)

export type Tab = 'changes' | 'evidence' | 'context' | 'notes'

export const useInspector = create(
  persist((): { open: boolean; tab: Tab } => ({ open: false, tab: 'changes' }), { name: 'inspector' }),
)

export function showTab(tab: Tab): void {
  useInspector.setState({ open: true, tab })
}

export const COMPOSER_ID = 'composer'

export function focusComposer(): void {
  document.getElementById(COMPOSER_ID)?.focus()
}
