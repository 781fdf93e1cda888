// Typing comes first. A key that meets other drawing waits for the display's next turn, so while keys keep coming,
// news from the engine is shown just after one of them now and then, and animations pause.

const PAUSE_MS = 200
const NEWS_MS = 400
const page = document.documentElement
const held: (() => void)[] = []
let pause: ReturnType<typeof setTimeout> | undefined
let shownAt = 0

export function catchUp(): void {
  shownAt = performance.now()
  for (const show of held.splice(0)) show()
}

export function betweenKeys(show: () => void): void {
  if (page.hasAttribute('data-typing')) held.push(show)
  else show()
}

function stopped(): void {
  page.toggleAttribute('data-typing', false)
  catchUp()
}

page.addEventListener('input', ({ target }) => {
  // What is typed into a terminal only shows as news from the engine.
  if (!(target instanceof HTMLTextAreaElement) || target.closest('.xterm')) return
  page.toggleAttribute('data-typing', true)
  clearTimeout(pause)
  pause = setTimeout(stopped, PAUSE_MS)
  if (performance.now() - shownAt > NEWS_MS) requestAnimationFrame(() => setTimeout(catchUp))
})
