import { expect, onDesktop, test } from './fixture/test.ts'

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
