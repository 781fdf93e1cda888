import { app, dialog, ipcMain } from 'electron'
import { messageOf } from '../../shared/errors.ts'
import { startEngine } from '../api/engine.ts'
import { Home } from '../config/home.ts'
import { serveBridge } from './bridge.ts'
import { keychain } from './keychain.ts'
import { loginEnvironment } from './login-environment.ts'
import { createWindow, desktopOf, PAGE_URL } from './window.ts'

async function main(): Promise<void> {
  const home = new Home(process.env)
  app.setPath('userData', home.file('window'))
  const [environment] = await Promise.all([loginEnvironment(process.env), app.whenReady()])

  const window = createWindow()
  const engine = startEngine(home, {
    environment,
    keys: keychain(home.file('keys.json')),
    desktop: desktopOf(window),
    attended: true,
  })
  serveBridge(ipcMain, window.webContents, PAGE_URL, engine)

  app.on('window-all-closed', () => app.quit())
  app.once('will-quit', (event) => {
    event.preventDefault()
    void engine.close().finally(() => app.exit())
  })
  // A reload or a quit during the load rejects this, and is no failure to start.
  window.loadURL(PAGE_URL).catch(console.error)
}

main().catch(async (error: unknown) => {
  console.error(error)
  await app.whenReady()
  dialog.showErrorBox('Warrant cannot start', messageOf(error))
  app.exit(1)
})
