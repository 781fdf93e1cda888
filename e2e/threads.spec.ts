import { existsSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { closePopup, expectAccessible, expectAccessiblePopup } from './fixture/accessible.ts'
import { expect, onDesktop, say, test } from './fixture/test.ts'

const rows = (app) => app.region('shop').getByRole('button', { name: /, (completed|new)$/ })

async function act(app, title, action) {
  await app.button(`${title}, completed`).click({ button: 'right' })
  await app.page.getByRole('menuitem', { name: action }).click()
}

async function search(app, words) {
  await app.shortcut('history/search')
  await app.page.getByRole('combobox', { name: 'Words to find' }).fill(words)
  return app.page.getByRole('option')
}

/** Returns a way to read the titles and bodies of the notifications shown since. */
async function recordNotifications(app) {
  if (onDesktop) {
    await app.host.electron.evaluate(({ Notification }) => {
      globalThis.shown = []
      Notification.isSupported = () => true
      Notification.prototype.show = function () {
        globalThis.shown.push([this.title, this.body])
      }
    })
    return () => app.host.electron.evaluate(() => globalThis.shown)
  }
  await app.page.evaluate(() => {
    globalThis.shown = []
    globalThis.Notification = class extends EventTarget {
      static permission = 'default'
      static requestPermission = async () => (this.permission = 'granted')
      constructor(title, { body }) {
        super()
        globalThis.shown.push([title, body])
      }
    }
  })
  await app.button('Overview').click()
  await app.button('Turn on notifications').click()
  await app.shortcut('overview')
  return () => app.page.evaluate(() => globalThis.shown)
}

test('a thread is renamed, pinned, archived, found, restored, relinked and deleted', async ({ app }) => {
  const background = Promise.withResolvers()
  const { folder } = await app.startInProject([
    (reply) => background.promise.then(() => reply.say('The walls are aubergine.')),
    say('Size nine.'),
  ])
  const notifications = await recordNotifications(app)
  await app.send('Pick a colour')
  await app.newThread()
  await app.send('Pick a size')
  await app.answered('Size nine.')

  background.resolve()
  await expect(app.button('Pick a colour, completed')).toHaveAccessibleDescription(/Unread/)
  await expect(app.page).toHaveTitle('(1) Warrant')
  await expect.poll(notifications).toEqual([['Pick a colour', 'Finished · No files changed']])
  await app.shortcut('thread/next')
  await expect(app.page).toHaveTitle('Warrant')

  await app.shortcut('thread/rename')
  await expectAccessiblePopup(app.page, 'Title')
  await app.field('Title').fill('Paint')
  await app.page.keyboard.press('Enter')
  await act(app, 'Paint', 'Pin')
  await expect(rows(app)).toHaveText([/Paint/, /Pick a size/])
  await act(app, 'Paint', 'Mark as unread')
  await app.button('Pick a size, completed').click()
  await expect(app.button('Paint, completed')).toHaveAccessibleDescription(/Pinned Unread/)

  await act(app, 'Paint', 'Archive')
  await expect(rows(app)).toHaveText([/Pick a size/])
  await app.button('Undo archiving').click()
  await app.button('Actions for Paint').click()
  await expectAccessiblePopup(app.page, 'Archive')
  await app.page.getByRole('menuitem', { name: 'Archive' }).click()
  await expect(rows(app)).toHaveText([/Pick a size/])
  await expect(app.page).toHaveTitle('Warrant')
  await app.button('Archived threads of shop').click()
  await expectAccessiblePopup(app.page, 'Paint')
  await closePopup(app.page)

  await expect(await search(app, 'aubergine')).toHaveText([/Paint.*archived.*walls are aubergine/s])
  await expectAccessiblePopup(app.page, /\d results?/)
  await app.page.keyboard.press('Enter')
  await expect(app.rows('Agent')).toContainText('aubergine')
  await app.page.reload()
  await expect(app.region('Archived')).toBeVisible()
  await expect(app.composer).toBeHidden()
  await expectAccessible(app.page, '.thread-dock')
  await app.button('Restore').click()
  await expect(app.composer).toBeVisible()

  const moved = join(app.home, 'moved')
  renameSync(folder, moved)
  await app.page.reload()
  await app.host.chooseFolder(app.button('Relink…'), moved)
  await expectAccessiblePopup(app.page, 'It has another name')
  await app.button('Relink anyway').click()
  await expect(app.region('Folder not found')).toBeHidden()

  // A long touch opens the menu of the thread that was touched, not of the one whose menu was open last.
  await act(app, 'Pick a size', 'Pin')
  await app.button('Paint, completed').evaluate((target) => {
    const touches = [new Touch({ identifier: 1, target, clientX: 100, clientY: 200 })]
    target.dispatchEvent(new TouchEvent('touchstart', { bubbles: true, touches }))
  })
  await app.page.getByRole('menuitem', { name: 'Delete…' }).click()
  await expect(app.dialog).toContainText('Paint')
  await app.button('Delete').click()
  await expect(app.rows('You')).toHaveText(['Pick a size'])
  await search(app, 'aubergine')
  await expect(app.page.getByRole('dialog')).toContainText('Nothing holds all of these words')
})

test('two threads run at once, and stopping one leaves the other running', async ({ app }) => {
  const { folder } = await app.startInProject((reply, { prompt, outputs }) => {
    if (outputs.some((output) => output.includes('exited'))) return reply.say(`${prompt} is done.`)
    reply.exec(`echo $((6 * 7)); until [ -e go ]; do sleep 0.2; done; touch ${prompt}`, { yield_time_ms: 60_000 })
  })
  await app.button('Works in: Project folder').click()
  await expect(app.page.getByRole('dialog')).toContainText(/git/i)
  await expect(app.page.getByRole('radio')).toHaveCount(1)
  await app.page.keyboard.press('Escape')

  for (const name of ['alpha', 'beta']) {
    await app.newThread()
    await app.send(name)
    await expect(app.rows('Command')).toContainText(/running.*42/s)
  }
  await expect(app.sidebar.getByRole('button', { name: /, running$/ })).toHaveCount(2)

  await app.shortcut('thread/archive')
  await expectAccessiblePopup(app.page, 'It is still working, and will be stopped.')
  await app.button('Cancel').click()

  await app.composer.fill('a draft for beta')
  await app.button('alpha, running').click()
  await expect(app.composer).toHaveValue('')
  await app.button('Stop').click()
  await expect(app.rows('You stopped this turn')).toBeVisible()
  await expect(app.button('alpha, stopped')).toBeVisible()
  await expect(app.sidebar.getByRole('button', { name: /, running$/ })).toHaveCount(1)

  writeFileSync(join(folder, 'go'), '')
  await app.button('beta, completed').click()
  await app.answered('beta is done.')
  await expect(app.composer).toHaveValue('a draft for beta')
  expect(['alpha', 'beta'].filter((name) => existsSync(join(folder, name)))).toEqual(['beta'])
})
