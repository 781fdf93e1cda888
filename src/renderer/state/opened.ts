import { createContext, use, useId } from 'react'
import { create } from 'zustand'

/** Names the item, fold or turn being drawn, so that what is opened in it stays open after its row has left the page. */
export const OpenScope = createContext<string | null>(null)

const EVERY_PART = ''
const useStore = create<Partial<Record<string, Partial<Record<string, number>>>>>(() => ({}))

/** How far the user has unfolded a part, if they have touched it: 0 is closed. */
export function useUnfolded(part: string): [number | undefined, (extent: number) => void] {
  const own = useId()
  const scope = use(OpenScope) ?? own
  const extent = useStore((scopes) => scopes[scope]?.[`:${part}`] ?? scopes[scope]?.[EVERY_PART])
  return [extent, (next) => useStore.setState((scopes) => ({ [scope]: { ...scopes[scope], [`:${part}`]: next } }))]
}

export function useOpen(part: string, byDefault: boolean): [boolean, () => void] {
  const [extent, setExtent] = useUnfolded(part)
  const open = extent === undefined ? byDefault : extent > 0
  return [open, () => setExtent(open ? 0 : 1)]
}

export function unfoldAll(scope: string): void {
  useStore.setState({ [scope]: { [EVERY_PART]: Infinity } })
}

export const wasOpened = (scope: string) => Object.values(useStore.getState()[scope] ?? {}).some(Boolean)
