import { useEffect } from 'react'
import { useStickToBottom } from 'use-stick-to-bottom'
import type { TurnId } from '../../shared/ids.ts'

/** Keeps the end in view until the user scrolls up, and goes back to it when a new turn starts. */
export function useFollowing(latestTurnId: TurnId | undefined) {
  const following = useStickToBottom({ initial: 'instant', resize: 'instant' })
  const { scrollRef, scrollToBottom, state } = following

  useEffect(() => {
    if (latestTurnId) void scrollToBottom('instant')
  }, [latestTurnId, scrollToBottom])

  // The library watches only the content. The viewport changes too, with the composer and approvals below it,
  // and the scroll that this causes must not pass for the user's.
  useEffect(() => {
    const observer = new ResizeObserver(() => {
      if (state.isAtBottom) void scrollToBottom({ animation: 'instant', ignoreEscapes: true, duration: 100 })
    })
    if (scrollRef.current) observer.observe(scrollRef.current)
    return () => observer.disconnect()
  }, [scrollRef, scrollToBottom, state])

  return following
}
