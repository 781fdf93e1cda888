import { type RefObject, useEffect } from 'react'

const MOST_MARKS_IN_AN_ITEM = 500

export const elementAt = (scroller: Element, position: number) =>
  scroller.querySelector(`[data-position="${position}"]`)

/** Where a text shows in an element, in any case, even across colours and links. */
export function rangesOf(element: Element, text: string): Range[] {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT)
  const nodes: { node: Node; start: number }[] = []
  let whole = ''
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    nodes.push({ node, start: whole.length })
    whole += node.nodeValue
  }
  const pattern = new RegExp(text.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'giu')
  const matches = text ? [...whole.matchAll(pattern)].slice(0, MOST_MARKS_IN_AN_ITEM) : []
  return matches.flatMap(({ index, 0: { length } }) => {
    const from = nodes.findLast(({ start }) => start <= index)
    const to = nodes.findLast(({ start }) => start < index + length)
    if (!from || !to) return []
    const range = new Range()
    range.setStart(from.node, index - from.start)
    range.setEnd(to.node, index + length - to.start)
    return [range]
  })
}

/** Marks a text in the rows on the page, as they come and go. Highlights leave React's nodes as they are. */
export function useMarks(scrollRef: RefObject<HTMLElement | null>, text: string, position: number | null): void {
  useEffect(() => {
    const scroller = scrollRef.current
    if (!scroller || !text) return undefined
    const [others, current] = [new Highlight(), new Highlight()]
    const mark = () => {
      others.clear()
      current.clear()
      for (const element of scroller.querySelectorAll<HTMLElement>('[data-position]')) {
        const highlight = element.dataset['position'] === String(position) ? current : others
        for (const range of rangesOf(element, text)) highlight.add(range)
      }
    }
    mark()
    CSS.highlights.set('found', others).set('found-here', current)
    const observer = new MutationObserver(mark)
    observer.observe(scroller, { subtree: true, childList: true, characterData: true })
    return () => {
      observer.disconnect()
      for (const name of ['found', 'found-here']) CSS.highlights.delete(name)
    }
  }, [scrollRef, text, position])
}
