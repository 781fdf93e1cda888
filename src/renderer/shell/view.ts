import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { Thread } from '../../shared/threads.ts'

interface View {
  selected: Pick<Thread, 'id' | 'projectId'> | null
  settingsOpen: boolean
}

export const useView = create(
  persist((): View => ({ selected: null, settingsOpen: false }), {
    name: 'view',
    partialize: ({ selected }) => ({ selected }),
  }),
)

export function showThread({ id, projectId }: Thread): void {
  useView.setState({ selected: { id, projectId }, settingsOpen: false })
}

export function showSettings(settingsOpen: boolean): void {
  useView.setState({ settingsOpen })
}

/** The thread on screen: none while the settings cover it. */
export const useShownThreadId = () => useView((view) => (view.settingsOpen ? undefined : view.selected?.id))
