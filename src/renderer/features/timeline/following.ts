import { useCallback, useRef, useState } from 'react'
import { elementAt, rangesOf } from './marks.ts'

const NEAR_END_PX = 8

/** An item to show, with the text to look for in it. */
export interface Target {
  position: number
  text: string
}

const isAtEnd = ({ scrollTop, scrollHeight, clientHeight }: Element) =>
  scrollHeight - clientHeight - scrollTop < NEAR_END_PX

/** Scrolls the timeline, and any box in it, until the match is in the middle. */
function centre(scroller: Element, { position, text }: Target): void {
  const element = elementAt(scroller, position)
  if (!element) return
  const match = rangesOf(element, text)[0]
  for (let box = match?.startContainer.parentElement ?? element.parentElement; box; box = box.parentElement) {
    const { top } = (match ?? element).getBoundingClientRect()
    if (/auto|scroll/.test(getComputedStyle(box).overflowY))
      box.scrollBy(0, Math.round(top - box.getBoundingClientRect().top - box.clientHeight / 2))
    if (box === scroller) return
  }
}

/**
 * Holds the end, or a match, in view while rows come and are measured, until the user scrolls away.
 * With nothing held, the virtualiser keeps the rows on screen where they are.
 */
export function useFollowing() {
  const scrollRef = useRef<HTMLDivElement>(null)
  const place = useRef<{ held: 'end' | Target | null; top: number }>({ held: 'end', top: 0 })
  const [away, setAway] = useState(false)

  const hold = useCallback((held: 'end' | Target | null) => {
    const scroller = scrollRef.current
    if (!scroller) return
    if (held === 'end') scroller.scrollTo({ top: scroller.scrollHeight })
    else if (held) centre(scroller, held)
    const atEnd = isAtEnd(scroller)
    place.current = { held: held ?? (atEnd ? 'end' : null), top: scroller.scrollTop }
    setAway(!atEnd)
  }, [])

  const settle = useCallback(() => hold(place.current.held), [hold])

  /** Lets go without moving. If the end is still in view once the rows have settled, it is held again. */
  const letGo = useCallback(() => void (place.current.held = null), [])

  function onScroll({ currentTarget: scroller }: { currentTarget: Element }): void {
    const { held, top } = place.current
    const moved = scroller.scrollTop - top
    if (held === 'end' ? moved < 0 : held === null || Math.abs(moved) > 1) hold(null)
  }

  return { scrollRef, onScroll, away, hold, settle, letGo }
}
