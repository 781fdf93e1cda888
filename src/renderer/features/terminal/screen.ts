import { FitAddon } from '@xterm/addon-fit'
import { SearchAddon } from '@xterm/addon-search'
import { Unicode11Addon } from '@xterm/addon-unicode11'
import { WebLinksAddon } from '@xterm/addon-web-links'
import {
  type IBuffer,
  type IBufferCellPosition,
  type ILinkProvider,
  type ITheme,
  Terminal as Xterm,
} from '@xterm/xterm'
import { SCROLLBACK_LINES, TerminalEvent } from '../../../shared/events.ts'
import type { TerminalId, ThreadId } from '../../../shared/ids.ts'
import { showFailure, call } from '../../connection/calls.ts'
import { subscriptions } from '../../connection/engine.ts'
import { openInEditor } from '../../state/terminalPane.ts'
import { commandOf, keyboard } from '../../ui/keyboard.tsx'
import { type FileLine, fileLinesIn } from '../../ui/text/fileLines.ts'
import { openOutside } from '../../ui/text/Links.tsx'
import { useScheme } from '../../ui/theme.ts'
import '@xterm/xterm/css/xterm.css'

const token = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim()

function currentTheme(): ITheme {
  return {
    background: token('side'),
    foreground: token('text'),
    cursor: token('text'),
    cursorAccent: token('side'),
    selectionBackground: token('selection'),
    scrollbarSliderBackground: token('line'),
    red: token('bad'),
    brightRed: token('bad'),
    green: token('good'),
    brightGreen: token('good'),
    yellow: token('warn'),
    brightYellow: token('warn'),
    blue: token('accent'),
    brightBlue: token('accent'),
    magenta: token('violet'),
    brightMagenta: token('violet'),
    cyan: token('teal'),
    brightCyan: token('teal'),
    brightBlack: token('soft'),
  }
}

export function searchMarks() {
  const [match, active] = [token('line-strong'), token('warn')]
  return {
    matchBackground: token('line'),
    matchBorder: match,
    matchOverviewRuler: match,
    activeMatchBorder: active,
    activeMatchColorOverviewRuler: active,
  }
}

/** How far a wrapped line is followed, in rows each way. */
const REACH = 8

/** The whole line that a row is part of, with the cell of each UTF-16 unit. Rows and cells count from one. */
function lineAround(buffer: IBuffer, row: number) {
  const wraps = (y: number) => buffer.getLine(y - 1)?.isWrapped ?? false
  let first = row
  while (first > row - REACH && wraps(first)) first--
  let text = ''
  const cells: IBufferCellPosition[] = []
  for (let y = first; y === first || (y <= row + REACH && wraps(y)); y++) {
    const line = buffer.getLine(y - 1)
    for (let x = 1; line && x <= line.length; x++) {
      const cell = line.getCell(x - 1)
      if (cell && cell.getWidth() > 0) text += cell.getChars() || ' '
      while (cells.length < text.length) cells.push({ x, y })
    }
  }
  return { text, cells }
}

function fileLinks(xterm: Xterm, open: (event: MouseEvent, target: FileLine) => void): ILinkProvider {
  return {
    provideLinks(row, provide) {
      const { text, cells } = lineAround(xterm.buffer.active, row)
      provide(
        fileLinesIn(text).flatMap((target) => {
          const [start, end] = [cells[target.start], cells[target.end - 1]]
          if (!start || !end) return []
          return { text: target.path, range: { start, end }, activate: (event: MouseEvent) => open(event, target) }
        }),
      )
    },
  }
}

const ESCAPE = '\x1b'
/** xterm lets the page have a turn only between writes, so a flood goes in pieces of this many characters. */
const PIECE = 2048
/** Sent as data, so that it waits its turn behind output that xterm has not parsed yet. */
const RESET = `${ESCAPE}c`

export interface Screen {
  xterm: Xterm
  search: SearchAddon
  dispose(): void
}

interface Options {
  threadId: ThreadId
  terminalId: TerminalId
  interactive: boolean
  onExit: (exitCode: number) => void
}

function addLinks(xterm: Xterm, element: HTMLElement, threadId: ThreadId): void {
  /** Letting go after selecting a link's text, or a right click, opens nothing. */
  function follow({ button }: MouseEvent, open: () => Promise<void>): void {
    if (button === 0 && !xterm.hasSelection()) showFailure(open())
  }
  const openUrl = (event: MouseEvent, url: string) => follow(event, () => openOutside(url))
  xterm.options.linkHandler = {
    activate: openUrl,
    hover: (_event, url) => (element.title = url),
    leave: () => (element.title = ''),
  }
  xterm.loadAddon(new WebLinksAddon(openUrl))
  xterm.registerLinkProvider(
    fileLinks(xterm, (event, { path, line }) => follow(event, () => openInEditor(threadId, path, line))),
  )
}

/** False leaves the key to the page. */
function isForProgram(xterm: Xterm, event: KeyboardEvent): boolean {
  if (commandOf(event)) return false
  // With text selected, Ctrl+C copies it. The next one interrupts as usual.
  if (keyboard.mac || !event.ctrlKey || event.key !== 'c' || !xterm.hasSelection()) return true
  setTimeout(() => xterm.clearSelection())
  return false
}

/** Draws one of the engine's terminals in an element, and sends it the keys typed there. */
export function attachScreen(element: HTMLElement, { threadId, terminalId, interactive, onExit }: Options): Screen {
  const xterm = new Xterm({
    fontFamily: token('mono'),
    fontSize: 12,
    lineHeight: 1.25,
    theme: currentTheme(),
    minimumContrastRatio: 4.5,
    scrollback: SCROLLBACK_LINES,
    convertEol: !interactive,
    disableStdin: !interactive,
    cursorStyle: 'bar',
    cursorInactiveStyle: interactive ? 'bar' : 'none',
    macOptionClickForcesSelection: true,
    // For the widths of emoji, and the marks on what a search finds.
    allowProposedApi: true,
  })
  const fit = new FitAddon()
  const search = new SearchAddon()
  for (const addon of [fit, search, new Unicode11Addon()]) xterm.loadAddon(addon)
  xterm.unicode.activeVersion = '11'
  addLinks(xterm, element, threadId)
  xterm.attachCustomKeyEventHandler((event) => isForProgram(xterm, event))
  xterm.open(element)

  let replaying = false
  let drawn = false
  let ended = false

  function resize(): void {
    if (replaying) return
    fit.fit()
    // It can fail only when the process or the connection has just gone, and each of those is shown already.
    if (interactive && drawn && !ended)
      call('terminal/resize', { terminalId, cols: xterm.cols, rows: xterm.rows }).catch(() => {})
  }

  /** `after` runs before any later output is parsed, which a promise's `then` would not. */
  function write(data: string, after?: () => void): Promise<void> {
    let at = 0
    for (; data.length - at > PIECE; at += PIECE) xterm.write(data.slice(at, at + PIECE))
    return new Promise((resolve) => xterm.write(data.slice(at), () => resolve(after?.())))
  }

  const unfollow = subscriptions.follow({ kind: 'terminal', terminalId }, TerminalEvent, {
    async onEvent(event) {
      if (event.type === 'terminal/data') return write(event.data)
      if (event.type === 'terminal/exit') {
        ended = true
        return onExit(event.exitCode)
      }
      void write(RESET, () => {
        replaying = true
        if (event.size) xterm.resize(event.size.cols, event.size.rows)
      })
      // xterm stops at an empty write, so this one is never empty.
      await write(event.data || RESET, () => {
        replaying = false
        drawn = true
        resize()
      })
    },
    // The process is gone, which the thread's list of terminals shows. What is on the screen stays.
    onRefusal: () => (ended = true),
  })

  function send(data: string): void {
    // xterm answers the queries in replayed output, with escape sequences that no program is waiting for.
    if (ended || (replaying && data.startsWith(ESCAPE))) return
    showFailure(call('terminal/write', { terminalId, data }))
  }
  xterm.onData(send)
  // The oldest kind of mouse report.
  xterm.onBinary(send)

  const sizes = new ResizeObserver(resize)
  fit.fit()
  sizes.observe(element)
  const stopTheming = useScheme.subscribe(() => (xterm.options.theme = currentTheme()))

  return {
    xterm,
    search,
    dispose() {
      ended = true
      unfollow()
      sizes.disconnect()
      stopTheming()
      xterm.dispose()
    },
  }
}
