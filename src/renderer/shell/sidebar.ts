import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import { useView } from '../state/view.ts'

const narrowWindow = matchMedia('(max-width: 879px)')

interface Side {
  hidden: boolean
  /** Too narrow for three columns, as at 200% zoom. The sidebar then lies over the thread, and only when asked. */
  narrow: boolean
  floating: boolean
}

export const useSide = create(
  persist((): Side => ({ hidden: false, narrow: narrowWindow.matches, floating: false }), {
    name: 'side',
    partialize: ({ hidden }) => ({ hidden }),
  }),
)

export const stopFloating = () => useSide.setState({ floating: false })

export function toggleSidebar(): void {
  useSide.setState(({ narrow, hidden, floating }) => (narrow ? { floating: !floating } : { hidden: !hidden }))
}

narrowWindow.addEventListener('change', ({ matches }) => useSide.setState({ narrow: matches, floating: false }))
useView.subscribe(stopFloating)
