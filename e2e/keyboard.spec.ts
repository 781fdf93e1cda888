import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { commitAll } from './fixture/changes.ts'
import { escalated, exec, expect, say, test } from './fixture/test.ts'

const MOST_TABS = 25

test('the main job is done with the keyboard alone', async ({ app }) => {
  const model = await app.model([
    exec('echo 905 > price.txt', escalated),
    say('Rounded.'),
    exec('echo cents >> price.txt'),
    say('Named the unit.'),
  ])
  const folder = app.folder('shop', { 'price.txt': '904\n' })
  const git = commitAll(app, folder)
  const price = () => readFileSync(join(folder, 'price.txt'), 'utf8')
  await app.start()
  const { page } = app
  const { keyboard } = page
  const dialog = page.getByRole('dialog')

  /** The control must be within reach, and the keyboard on something that can be seen. */
  async function tabTo(control, key = 'Tab') {
    await expect(control).toBeEnabled()
    const focused = () => control.evaluate((element) => element === document.activeElement)
    for (let presses = 0; presses < MOST_TABS && !(await focused()); presses++) await keyboard.press(key)
    await expect(control).toBeFocused()
    await expect(control).toBeInViewport()
  }
  async function activate(control, key) {
    await tabTo(control, key)
    await keyboard.press('Enter')
  }

  await tabTo(app.field('Provider'))
  await keyboard.type('Other')
  await tabTo(app.field('API'))
  await keyboard.type('Responses')
  await tabTo(app.field('Base URL'))
  await keyboard.type(model.url)
  await tabTo(app.field('Model'))
  await keyboard.type('test-model\n')
  await expect(page.getByText('Connected to test-model.')).toBeVisible()

  if (app.host.electron) {
    await app.host.chooseFolder({ click: () => app.shortcut('folder/open') }, folder)
  } else {
    await app.shortcut('folder/open')
    await expect(app.field('Path')).toBeFocused()
    await keyboard.press('ControlOrMeta+A')
    await keyboard.type('~/shop\n')
  }
  await activate(app.button('Grant and open'))
  await expect(app.composer).toBeFocused()

  await keyboard.type('Round the price\n')
  await expect(app.approval).toContainText('echo 905')
  await app.shortcut('approval/focus')
  await activate(app.button('Allow once'))
  await app.answered('Rounded.')
  await expect(app.composer).toBeFocused()

  await app.shortcut('inspector/toggle')
  await expect(app.region('Changes')).toContainText(/904.*905/s)
  await tabTo(app.field('Diff'))
  for (const key of ['ArrowDown', 'ArrowDown', 'c']) await keyboard.press(key)
  await expect(page.getByRole('textbox', { name: 'Comment' })).toBeFocused()
  await keyboard.type('Name the unit.\n')
  await activate(app.button('Send comments'))
  await app.answered('Named the unit.')
  expect(model.requests.at(-1).prompt).toContain('> +905\nName the unit.')
  expect(price()).toBe('905\ncents\n')

  await app.shortcut('composer/focus')
  await activate(app.button('Undo', app.rows('Receipt').last()), 'Shift+Tab')
  await expect(dialog).toContainText('1 file will change')
  await activate(app.button('Undo', dialog))
  await expect(app.rows('Receipt').last()).toContainText('Undone')
  await expect(dialog).toBeHidden()
  expect(price()).toBe('905\n')

  await app.shortcut('focus/next')
  await activate(app.button('Commit…'))
  await expect(app.field('Commit message')).toBeFocused()
  await keyboard.press('ControlOrMeta+A')
  await keyboard.type('Round up')
  await activate(app.button('Commit 1 file'))
  await expect(app.region('Changes')).toContainText('Committed 1 file')
  expect([git('log', '-1', '--format=%s'), git('status', '--porcelain')]).toEqual(['Round up\n', ''])
})
