import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { electronPath, root } from './fixture/binaries.ts'
import { escalated, exec, expect, onDesktop, test } from './fixture/test.ts'

test.skip(!onDesktop, 'Only the desktop app has a bridge and a window of its own.')

test('the bridge offers two functions, and refuses what the protocol does not allow', async ({ app }) => {
  await app.start()
  const call = (method, params) =>
    app.page.evaluate(([name, values]) => window.warrant.call(name, values), [method, params])
  const refusal = (pattern) => ({ ok: false, error: expect.stringMatching(pattern) })

  expect(await app.page.evaluate(() => Object.keys(window.warrant))).toEqual(['call', 'subscribe'])
  expect(await app.page.evaluate(() => [typeof require, typeof process])).toEqual(['undefined', 'undefined'])
  expect(await call('setup/refresh', {})).toMatchObject({ ok: true })
  expect(await call('no/such', {})).toEqual(refusal(/no\/such/))
  expect(await call('constructor', {})).toEqual(refusal(/constructor/))
  expect(await call('turn/start', { threadId: 7, text: 'hello' })).toEqual(refusal(/threadId/))
  expect(await call('folder/pick', { path: app.folder('shop'), create: false })).toEqual(refusal(/./))
  expect(await call('folder/list', { path: null })).toEqual(refusal(/./))
  expect(await call('link/open', { url: `file://${app.home}` })).toEqual(refusal(/http/))
  expect(await app.host.electron.evaluate(() => globalThis.opened)).toEqual([])
})

test('the window goes to no other page and opens no other window', async ({ app }) => {
  const site = await app.site('elsewhere')
  await app.start()
  const { electron } = app.host
  const home = app.page.url()
  expect(await app.page.evaluate((url) => window.open(url) === null, site.url)).toBe(true)

  await electron.evaluate(({ BrowserWindow }) => {
    const [{ webContents }] = BrowserWindow.getAllWindows()
    webContents.once('will-navigate', (event) => (globalThis.prevented = event.defaultPrevented))
  })
  await app.page.evaluate((url) => location.assign(url), site.url)
  await expect.poll(() => electron.evaluate(() => globalThis.prevented)).toBe(true)

  const pages = await electron.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows().map(({ webContents }) => webContents.getURL()),
  )
  expect(pages).toEqual([home])
  expect(site.asked).toEqual([])
})

test('a second start hands over its folder, the menu runs commands, and the window is remembered', async ({ app }) => {
  const { folder } = await app.startInProject([])
  const inMain = (act, value?) => app.host.electron.evaluate(act, value)
  const warrant = (path) =>
    promisify(execFile)(process.execPath, [join(root, 'bin/warrant.js'), path], {
      env: { ...app.env, ...app.host.display, WARRANT_ELECTRON: electronPath },
    })
  async function chooseInMenu(id) {
    await expect
      .poll(() => inMain(({ Menu }, item) => Menu.getApplicationMenu().getMenuItemById(item).enabled, id))
      .toBe(true)
    await inMain(({ Menu }, item) => Menu.getApplicationMenu().getMenuItemById(item).click(), id)
  }

  await chooseInMenu('settings')
  await expect(app.composer).toBeHidden()
  await warrant(folder)
  await expect(app.composer).toBeVisible()
  await warrant(app.folder('a handbook'))
  await expect(app.page.getByRole('dialog')).toContainText('a handbook')
  await app.button('Cancel').click()

  await app.page.evaluate(() => reportError(new Error(`The page broke with sk-${'a'.repeat(30)}`)))
  const log = () => readFileSync(join(app.env.WARRANT_HOME, 'warrant.log'), 'utf8')
  await expect.poll(log).toContain('window: Error: The page broke with [removed]')
  await expect.poll(() => app.pageErrors.pop()).toContain('The page broke')

  const bounds = { x: 40, y: 60, width: 1000, height: 640 }
  const frame = () =>
    inMain(({ BrowserWindow, nativeTheme }) => ({
      ...BrowserWindow.getAllWindows()[0].getBounds(),
      theme: nativeTheme.themeSource,
    }))
  await chooseInMenu('theme/dark')
  await inMain(({ BrowserWindow }, wanted) => BrowserWindow.getAllWindows()[0].setBounds(wanted), bounds)
  await expect.poll(frame).toEqual({ ...bounds, theme: 'dark' })
  await app.host.quit()
  await app.start()
  expect(await frame()).toEqual({ ...bounds, theme: 'dark' })
})

test('while a turn runs the machine stays awake and closing asks first, but a signal does not', async ({ app }) => {
  await app.startInProject([exec('true', escalated)])
  const { electron } = app.host
  await electron.evaluate(({ dialog, powerSaveBlocker }) => {
    const start = powerSaveBlocker.start.bind(powerSaveBlocker)
    powerSaveBlocker.start = (kind) => (globalThis.blocker = start(kind))
    dialog.showMessageBox = async (_window, { message, cancelId }) => {
      globalThis.asked = message
      return { response: cancelId }
    }
  })
  await app.send('Work')
  await expect(app.approval).toBeVisible()
  expect(await electron.evaluate(({ powerSaveBlocker }) => powerSaveBlocker.isStarted(globalThis.blocker))).toBe(true)

  await electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].close())
  await expect.poll(() => electron.evaluate(() => globalThis.asked)).toBe('A turn is still running.')
  await expect(app.approval).toBeVisible()

  const child = electron.process()
  child.kill('SIGTERM')
  expect(await once(child, 'exit')).toEqual([0, null])
  app.host.electron = undefined
})
