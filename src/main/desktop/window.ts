import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { BrowserWindow, dialog, nativeTheme, shell } from 'electron'
import type { Desktop } from '../api/host.ts'

const out = path.join(import.meta.dirname, '..')

export const PAGE_URL = pathToFileURL(path.join(out, 'renderer/index.html')).href

export function createWindow(): BrowserWindow {
  const window = new BrowserWindow({
    title: 'Warrant',
    width: 1440,
    height: 880,
    minWidth: 900,
    minHeight: 560,
    autoHideMenuBar: true,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#131416' : '#ffffff',
    webPreferences: {
      preload: path.join(out, 'preload/bridge.cjs'),
      contextIsolation: true,
      sandbox: true,
      nodeIntegration: false,
      // The spell checker would download dictionaries.
      spellcheck: false,
    },
  })
  const { webContents } = window
  webContents.setWindowOpenHandler(() => ({ action: 'deny' }))
  webContents.on('will-navigate', (event, url) => {
    if (url !== PAGE_URL) event.preventDefault()
  })
  webContents.session.setPermissionRequestHandler((_contents, permission, grant) =>
    grant(permission === 'clipboard-sanitized-write'),
  )
  return window
}

export function desktopOf(window: BrowserWindow): Desktop {
  return {
    async chooseFolder(create) {
      if (create) {
        const { canceled, filePath } = await dialog.showSaveDialog(window, {
          title: 'New project folder',
          buttonLabel: 'Create',
          nameFieldLabel: 'Folder name',
          properties: ['createDirectory'],
        })
        return canceled || !filePath ? null : filePath
      }
      const { canceled, filePaths } = await dialog.showOpenDialog(window, {
        title: 'Open a folder',
        properties: ['openDirectory', 'createDirectory'],
      })
      return canceled ? null : (filePaths[0] ?? null)
    },
    openLink: (url) => shell.openExternal(url),
  }
}
