import { FitAddon } from '@xterm/addon-fit'
import { Terminal as Xterm } from '@xterm/xterm'
import { TerminalEvent } from '../../shared/events.ts'
import type { TerminalId } from '../../shared/ids.ts'
import { call, subscriptions } from '../connection/engine.ts'
import { openOutside } from '../connection/links.ts'
import { attempt } from '../ui/problems.ts'
import { currentTheme, token } from './theme.ts'
import '@xterm/xterm/css/xterm.css'

const ESCAPE = '\x1b'
/** Sent as data, so that it waits its turn behind output that xterm has not parsed yet. */
const RESET = `${ESCAPE}c`

export interface Screen {
  focus(): void
  dispose(): void
}

interface Options {
  terminalId: TerminalId
  interactive: boolean
  onExit: (exitCode: number) => void
}

/** Draws one of the engine's terminals in an element, and sends it the keys typed there. */
export function attachScreen(element: HTMLElement, { terminalId, interactive, onExit }: Options): Screen {
  const xterm = new Xterm({
    fontFamily: token('mono'),
    fontSize: 12,
    lineHeight: 1.25,
    theme: currentTheme(),
    minimumContrastRatio: 4.5,
    scrollback: 5000,
    convertEol: !interactive,
    disableStdin: !interactive,
    cursorStyle: 'bar',
    cursorInactiveStyle: interactive ? 'bar' : 'none',
    linkHandler: {
      activate: (_event, url) => attempt(openOutside(url)),
      hover: (_event, url) => (element.title = url),
      leave: () => (element.title = ''),
    },
  })
  const fit = new FitAddon()
  xterm.loadAddon(fit)
  xterm.open(element)

  // With text selected, Ctrl+C is left to the page, which copies it. The next one interrupts as usual.
  xterm.attachCustomKeyEventHandler(({ ctrlKey, key }) => {
    if (!ctrlKey || key !== 'c' || !xterm.hasSelection()) return true
    setTimeout(() => xterm.clearSelection())
    return false
  })

  let replays = 0
  let ended = false
  const write = (data: string) => new Promise<void>((resolve) => xterm.write(data, resolve))

  const unfollow = subscriptions.follow({ kind: 'terminal', terminalId }, TerminalEvent, {
    async onEvent(event) {
      if (event.type === 'terminal/data') return write(event.data)
      if (event.type === 'terminal/exit') {
        ended = true
        return onExit(event.exitCode)
      }
      replays++
      await write(RESET + event.data)
      replays--
    },
    // The process is gone, which the thread's list of terminals shows. What is on the screen stays.
    onRefusal: () => (ended = true),
  })

  xterm.onData((data) => {
    // xterm answers the queries in replayed output, with escape sequences that no program is waiting for.
    if (ended || (replays > 0 && data.startsWith(ESCAPE))) return
    attempt(call('terminal/write', { terminalId, data }))
  })

  const sizes = new ResizeObserver(() => {
    fit.fit()
    // It can fail only when the process or the connection has just gone, and each of those is shown already.
    if (interactive && !ended)
      call('terminal/resize', { terminalId, cols: xterm.cols, rows: xterm.rows }).catch(() => {})
  })
  fit.fit()
  sizes.observe(element)

  const scheme = matchMedia('(prefers-color-scheme: light)')
  const retheme = () => (xterm.options.theme = currentTheme())
  scheme.addEventListener('change', retheme)

  return {
    focus: () => xterm.focus(),
    dispose() {
      unfollow()
      sizes.disconnect()
      scheme.removeEventListener('change', retheme)
      xterm.dispose()
    },
  }
}
