import { renameSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { expectAccessible } from './fixture/accessible.ts'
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
    (reply) => reply.exec('pwd'),
    say('Still here.'),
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
  await app.field('Title').fill('Paint')
  await app.page.keyboard.press('Enter')
  await act(app, 'Paint', 'Pin')
  await expect(rows(app)).toHaveText([/Paint/, /Pick a size/])
  await act(app, 'Paint', 'Mark as unread')
  await app.button('Pick a size, completed').click()
  await expect(app.button('Paint, completed')).toHaveAccessibleDescription(/Pinned Unread/)

  await app.button('Actions for Paint').click()
  await app.page.getByRole('menuitem', { name: 'Archive' }).click()
  await expect(rows(app)).toHaveText([/Pick a size/])
  await expect(app.page).toHaveTitle('Warrant')

  await expect(await search(app, 'aubergine')).toHaveText([/Paint.*archived.*walls are aubergine/s])
  await app.page.keyboard.press('Enter')
  await expect(app.rows('Agent')).toContainText('aubergine')
  await app.page.reload()
  await expect(app.region('Archived')).toBeVisible()
  await expect(app.composer).toBeHidden()
  await app.button('Restore').click()
  await expect(app.composer).toBeVisible()

  const moved = join(app.home, 'moved')
  renameSync(folder, moved)
  await app.page.reload()
  await app.host.chooseFolder(app.button('Relink…'), moved)
  await expect(app.page.getByRole('dialog')).toContainText('It has another name')
  await expectAccessible(app.page)
  await app.button('Relink anyway').click()
  await expect(app.region('Folder not found')).toBeHidden()
  await app.send('Where are you?')
  await app.answered('Still here.')
  expect(app.models[0].requests.at(-1).outputs.at(-1)).toContain(moved)

  await act(app, 'Paint', 'Delete…')
  await app.button('Delete').click()
  await expect(app.rows('You')).toHaveText(['Pick a size'])
  await search(app, 'aubergine')
  await expect(app.page.getByRole('dialog')).toContainText('Nothing holds all of these words')
})

test('among hundreds of threads the oldest is found by its content, and paging skips none', async ({ app }) => {
  await app.startInProject([say('The walls are aubergine.')])
  await app.send('Pick a colour')
  await app.answered('aubergine')
  await app.newThread()
  await app.host.quit()

  const db = new Database(join(app.env.WARRANT_HOME, 'warrant.db'))
  const first = db.prepare("SELECT * FROM threads WHERE state = 'completed'").get()
  const insert = db.prepare(
    `INSERT INTO threads (${Object.keys(first).join()}) VALUES (@${Object.keys(first).join(', @')})`,
  )
  for (let n = 0; n < 200; n++)
    insert.run({ ...first, id: `copy-${n}`, title: `Copy ${n}`, updated_at: first.updated_at + 1 })
  db.close()
  await app.start()
  await expect(rows(app)).toHaveCount(50)

  await (await search(app, 'walls aubergine')).click()
  await expect(app.rows('Agent')).toContainText('aubergine')
  for (const count of [101, 151, 201, 202]) {
    await app.button('Show older').click()
    await expect(rows(app)).toHaveCount(count)
  }
  await expect(app.button('Show older')).toBeHidden()
  await expect(rows(app).last()).toContainText('Pick a colour')
})

test('a long touch opens the menu of the thread that was touched', async ({ app }) => {
  await app.startInProject([say('One.'), say('Two.')])
  await app.send('Alpha')
  await app.answered('One.')
  await app.newThread()
  await app.send('Beta')
  await app.answered('Two.')
  await act(app, 'Alpha', 'Pin')

  await app.button('Beta, completed').evaluate((target) => {
    const touches = [new Touch({ identifier: 1, target, clientX: 100, clientY: 200 })]
    target.dispatchEvent(new TouchEvent('touchstart', { bubbles: true, touches }))
  })
  await app.page.getByRole('menuitem', { name: 'Delete…' }).click()
  await expect(app.page.getByRole('dialog')).toContainText('Beta')
})
