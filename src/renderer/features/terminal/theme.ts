import type { ITheme } from '@xterm/xterm'

export const token = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim()

export function currentTheme(): ITheme {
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
