import type { DesktopEvent } from '../../shared/desktop.ts'

type Send = (event: DesktopEvent) => void

/** Carries the desktop's requests to the window. The last one made while the page is loading waits for it. */
export class WindowRequests {
  readonly #listeners = new Set<Send>()
  #waiting: DesktopEvent[] = []

  send(event: DesktopEvent): void {
    if (this.#listeners.size === 0) this.#waiting = [event]
    for (const send of this.#listeners) send(event)
  }

  snapshot(): DesktopEvent[] {
    return [{ type: 'desktop/snapshot' }, ...this.#waiting.splice(0)]
  }

  listen(send: Send): () => void {
    this.#listeners.add(send)
    return () => void this.#listeners.delete(send)
  }
}
