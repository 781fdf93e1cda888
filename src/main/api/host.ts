import type { CommandId } from '../../shared/commands.ts'
import type { Theme, DesktopEvent } from '../../shared/desktop.ts'
import { Refusal } from '../../shared/errors.ts'
import type { Keys } from '../config/keys.ts'
import type { Environment } from '../system/environment.ts'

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

/** What only the desktop can do. Under `warrant serve` the page does it, or goes without. */
export interface Desktop {
  /** Null when the user cancels. */
  chooseFolder(create: boolean): Promise<string | null>
  openLink(url: string): Promise<void>
  setBadge(count: number): void
  /** Replaces the last one with that tag. A click raises the window, and then calls `onClick`. */
  notify(notice: { tag: string; title: string; body: string }, onClick: () => void): void
  setTheme(theme: Theme): void
  offer(commands: CommandId[]): void
  log(text: string): void
  showLog(): void
  requests: WindowRequests
}

/** All that differs between the desktop, `warrant serve` and `warrant exec`. */
export interface Host {
  environment: Environment
  keys: Keys
  desktop: Desktop | null
  /** False when nobody can answer a question. */
  attended: boolean
}

export function desktopOf({ desktop }: Host): Desktop {
  if (!desktop) throw new Refusal('Only the desktop app can do that.')
  return desktop
}
