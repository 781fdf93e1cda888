import { create } from 'zustand'
import { persist } from 'zustand/middleware'

export type Tab = 'changes' | 'evidence' | 'context' | 'notes'

export const useInspector = create(
  persist((): { open: boolean; tab: Tab } => ({ open: false, tab: 'changes' }), { name: 'inspector' }),
)

export function showTab(tab: Tab): void {
  useInspector.setState({ open: true, tab })
}
