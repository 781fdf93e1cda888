import { app, type BrowserWindow, clipboard, dialog, Menu, nativeTheme, Notification, shell } from 'electron'
import { commandIds } from '../../shared/commands.ts'
import { type Desktop, WindowRequests } from '../api/host.ts'
import type { Log } from './log.ts'
import { applicationMenu, contextMenu } from './menus.ts'
import { raise } from './window.ts'

async function chooseFolder(window: BrowserWindow, create: boolean): Promise<string | null> {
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
}

/** Asks for attention where no notification can be shown. */
function beckon(window: BrowserWindow): void {
  if (window.isDestroyed() || window.isFocused()) return
  if (app.dock) return void app.dock.bounce()
  window.once('focus', () => window.flashFrame(false)).flashFrame(true)
}

/** Gives the window its menus, and the engine its way to the system. */
export function createDesktop(window: BrowserWindow, log: Log): Desktop {
  const requests = new WindowRequests()
  const showLog = () => shell.showItemInFolder(log.file)
  const menu = Menu.buildFromTemplate(
    applicationMenu(process.platform === 'darwin', {
      run: (command) => requests.send({ type: 'desktop/command', command }),
      showLog,
    }),
  )
  Menu.setApplicationMenu(menu)
  window.webContents.on('context-menu', (_event, target) => {
    const items = contextMenu(target, {
      openLink: (url) => void shell.openExternal(url).catch(console.error),
      copy: (text) => void clipboard.writeText(text),
    })
    if (items.length > 0) Menu.buildFromTemplate(items).popup({ window })
  })

  // Held here too, because one that has been garbage-collected ignores a click.
  const notifications = new Map<string, Notification>()

  return {
    requests,
    showLog,
    chooseFolder: (create) => chooseFolder(window, create),
    openLink: (url) => shell.openExternal(url),
    setBadge: (count) => void app.setBadgeCount(count),
    setTheme: (theme) => void (nativeTheme.themeSource = theme),
    log: (text) => log.write('window', text),
    offer(offered) {
      for (const id of commandIds) {
        const item = menu.getMenuItemById(id)
        if (item) item.enabled = offered.includes(id)
      }
    },
    notify({ tag, title, body }, onClick) {
      if (!Notification.isSupported()) return beckon(window)
      notifications.get(tag)?.close()
      const notification = new Notification({ title, body }).on('click', () => {
        raise(window)
        onClick()
      })
      // macOS shows none for an app that is not signed, as under `npm start`.
      notification.on('failed', () => beckon(window))
      notifications.set(tag, notification)
      notification.show()
    },
  }
}
