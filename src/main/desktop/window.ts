import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { BrowserWindow, nativeImage, nativeTheme, screen } from 'electron'
import icon from '../../../resources/icon.png?inline'
import { onScreen, readPlacement, savePlacement, SMALLEST } from './placement.ts'

const out = path.join(import.meta.dirname, '..')

export const PAGE_URL = pathToFileURL(path.join(out, 'renderer/index.html')).href

/** The page's `--base`, shown until it has drawn and while it is being resized. */
const background = () => (nativeTheme.shouldUseDarkColors ? '#131416' : '#ffffff')

/** Reading is for Paste in the terminal's own menu. */
const PERMITTED = ['clipboard-sanitized-write', 'clipboard-read']

/** Opens where and as it was last closed, which `file` remembers. */
export function createWindow(file: string): BrowserWindow {
  const { bounds, maximized, theme } = readPlacement(file)
  nativeTheme.themeSource = theme
  const screens = screen.getAllDisplays().map(({ workArea }) => workArea)
  const window = new BrowserWindow({
    title: 'Warrant',
    icon: nativeImage.createFromDataURL(icon),
    ...onScreen(bounds, screen.getPrimaryDisplay().workArea, screens),
    minWidth: SMALLEST.width,
    minHeight: SMALLEST.height,
    autoHideMenuBar: true,
    backgroundColor: background(),
    webPreferences: {
      preload: path.join(out, 'preload/bridge.cjs'),
      contextIsolation: true,
      sandbox: true,
      nodeIntegration: false,
      // The spell checker would download dictionaries.
      spellcheck: false,
    },
  })
  if (maximized) window.maximize()

  const retheme = () => window.setBackgroundColor(background())
  nativeTheme.on('updated', retheme)
  window.on('closed', () => nativeTheme.off('updated', retheme))
  window.on('close', () =>
    savePlacement(file, {
      bounds: window.getNormalBounds(),
      maximized: window.isMaximized(),
      theme: nativeTheme.themeSource,
    }),
  )

  const { webContents } = window
  webContents.setWindowOpenHandler(() => ({ action: 'deny' }))
  webContents.on('will-navigate', (event, url) => {
    if (url !== PAGE_URL) event.preventDefault()
  })
  webContents.session.setPermissionRequestHandler((_contents, permission, grant) =>
    grant(PERMITTED.includes(permission)),
  )
  return window
}

export function raise(window: BrowserWindow): void {
  if (window.isDestroyed()) return
  if (window.isMinimized()) window.restore()
  window.show()
  window.focus()
}
