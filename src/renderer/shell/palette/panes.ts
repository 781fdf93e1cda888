const PANES = '.side, main, .inspector, .terminal-pane'

/** Where the keyboard lands in a pane, best first. */
const LANDINGS = ['textarea', '[aria-current="true"], [aria-selected="true"]', 'input, button, a[href], [tabindex="0"]']

function focusInside(pane: Element): boolean {
  return LANDINGS.flatMap((landing) => [...pane.querySelectorAll<HTMLElement>(landing)]).some((element) => {
    element.focus()
    return document.activeElement === element
  })
}

export function focusPane(step: 1 | -1): void {
  const panes = [...document.querySelectorAll(PANES)]
  if (step < 0) panes.reverse()
  const next = panes.findIndex((pane) => pane.contains(document.activeElement)) + 1
  for (const pane of [...panes.slice(next), ...panes.slice(0, next)]) if (focusInside(pane)) return
}
