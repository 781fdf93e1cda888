import { useEffect, useEffectEvent } from 'react'
import { create } from 'zustand'
import type { CommandId } from '../../shared/commands.ts'

/** The commands that can run now. */
export const useOffered = create((): Partial<Record<CommandId, () => void>> => ({}))

/** Offers a command for as long as the component is mounted and `run` is not null. */
export function useCommand(id: CommandId, run: (() => void) | null): void {
  const latest = useEffectEvent(() => run?.())
  const offered = run !== null
  useEffect(() => {
    if (!offered) return undefined
    useOffered.setState({ [id]: () => latest() })
    return () => useOffered.setState({ [id]: undefined })
  }, [id, offered])
}

export function runCommand(id: CommandId): void {
  useOffered.getState()[id]?.()
}
