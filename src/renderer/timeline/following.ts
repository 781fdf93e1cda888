import { useCallback, useEffect, useRef, useState } from 'react'
import type { TurnId } from '../../shared/ids.ts'

const NEAR_END_PX = 8

/**
 * Keeps the end in view until the user scrolls up, and goes back to it when a new turn starts. The viewport is
 * watched as well as the content: it changes with the composer and approvals, and that moves the scroll position too.
 */
export function useFollowing(latestTurnId: TurnId | undefined) {
  const scrollRef = useRef<HTMLDivElement>(null)
  const contentRef = useRef<HTMLDivElement>(null)
  const position = useRef({ following: true, top: 0 })
  const [away, setAway] = useState(false)

  const jumpToEnd = useCallback(() => {
    const scroller = scrollRef.current
    if (!scroller) return
    scroller.scrollTo({ top: scroller.scrollHeight })
    position.current = { following: true, top: scroller.scrollTop }
  }, [])

  useEffect(() => {
    if (latestTurnId) jumpToEnd()
  }, [latestTurnId, jumpToEnd])

  useEffect(() => {
    const observer = new ResizeObserver(() => position.current.following && jumpToEnd())
    for (const element of [scrollRef.current, contentRef.current]) if (element) observer.observe(element)
    return () => observer.disconnect()
  }, [jumpToEnd])

  function onScroll({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: { currentTarget: Element }): void {
    const atEnd = scrollHeight - clientHeight - scrollTop < NEAR_END_PX
    const following = atEnd || (position.current.following && scrollTop >= position.current.top)
    position.current = { following, top: scrollTop }
    setAway(!following)
  }

  return { scrollRef, contentRef, onScroll, away, jumpToEnd }
}
