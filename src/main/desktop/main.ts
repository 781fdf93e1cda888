import { app, type BrowserWindow, dialog, ipcMain, safeStorage } from 'electron'
import * as z from 'zod'
import { messageOf } from '../../shared/errors.ts'
import { showFolder } from '../api/desktop-handlers.ts'
import { startEngine } from '../api/engine.ts'
import { FOLDER_FLAG } from '../cli/electron.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import type { Environment } from '../system/environment.ts'
import { serveBridge } from './bridge.ts'
import { createDesktop } from './desktop.ts'
import { guardTurns } from './guard-turns.ts'
import { keychain } from './keychain.ts'
import { createLog } from './log.ts'
import { loginEnvironment } from './login-environment.ts'
import { createRedactor } from './redactor.ts'
import { createWindow, PAGE_URL, raise } from './window.ts'

/** What a second instance hands to the first. */
const Launch = z.object({ folder: z.string().optional() })

/** The engine lives on, so turns keep running and a reload loses nothing. */
async function offerReload(window: BrowserWindow, reason: string): Promise<void> {
  console.error(`The window's page ended: ${reason}`)
  await dialog.showMessageBox(window, {
    type: 'error',
    message: 'The window stopped working.',
    detail: 'Your threads are safe, and running turns go on.',
    buttons: ['Reload the window'],
  })
  if (!window.isDestroyed()) window.reload()
}

async function open(warrantHome: WarrantHome): Promise<(folder: string | undefined) => void> {
  let environment: Environment = process.env
  const redactor = createRedactor(warrantHome, () => environment)
  const log = createLog(warrantHome, redactor.redact)
  log.catchFaults()
  log.write('main', `Warrant ${app.getVersion()} started, Electron ${process.versions.electron}, ${process.platform}`)
  environment = await loginEnvironment(process.env)
  await app.whenReady()
  const keys = await keychain(warrantHome.file('keys.json'), safeStorage)

  const window = createWindow(warrantHome.file('window.json'))
  const engine = startEngine(warrantHome, {
    environment,
    keys: redactor.watching(keys),
    desktop: createDesktop(window, log),
    attended: true,
  })
  serveBridge(ipcMain, window.webContents, PAGE_URL, engine)
  guardTurns(window, engine)

  window.webContents.on('render-process-gone', (_event, { reason }) => {
    if (reason !== 'clean-exit') void offerReload(window, reason)
  })
  app.on('window-all-closed', () => app.quit())
  app.once('will-quit', (event) => {
    event.preventDefault()
    void engine.close().finally(() => app.exit())
  })
  // A reload or a quit during the load rejects this, and is no failure to start.
  window.loadURL(PAGE_URL).catch(console.error)

  return (folder) => {
    raise(window)
    if (folder) void showFolder(engine, folder)
  }
}

async function main(): Promise<void> {
  // Electron would read a project's .asar files as folders, in snapshots and patches too.
  process.noAsar = true
  const warrantHome = new WarrantHome(process.env)
  // The lock is in this folder, which makes it one instance for each WARRANT_HOME.
  app.setPath('userData', warrantHome.file('window'))
  const folder = process.argv.find((word) => word.startsWith(FOLDER_FLAG))?.slice(FOLDER_FLAG.length)
  if (!app.requestSingleInstanceLock(folder ? { folder } : {})) return app.exit()

  // Windows shows notifications only under the id that the installer gave the shortcut.
  if (process.platform === 'win32' && app.isPackaged) app.setAppUserModelId('app.warrant.desktop')
  const opening = open(warrantHome)
  const showWhenOpen = (wanted: string | undefined) => void opening.then((show) => show(wanted), console.error)
  app.on('second-instance', (_event, _argv, _cwd, launch) => showWhenOpen(Launch.safeParse(launch).data?.folder))
  // macOS, for a folder that is dropped on the dock's icon.
  app.on('open-file', (event, dropped) => {
    event.preventDefault()
    showWhenOpen(dropped)
  })
  const show = await opening
  show(folder)
}

main().catch(async (error: unknown) => {
  console.error(error)
  await app.whenReady()
  dialog.showErrorBox('Warrant cannot start', messageOf(error))
  app.exit(1)
})
