import { type RefObject, useEffect, useState } from 'react'

/** Turns true once the element has come into view, and stays so. */
export function useSeen(element: RefObject<Element | null>): boolean {
  const [seen, setSeen] = useState(false)
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      if (entries.some(({ isIntersecting }) => isIntersecting)) setSeen(true)
    })
    if (element.current && !seen) observer.observe(element.current)
    return () => observer.disconnect()
  }, [element, seen])
  return seen
}
