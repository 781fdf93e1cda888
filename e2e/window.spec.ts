import { expect, say, test } from './fixture/test.ts'
import { expectAccessible } from './fixture/accessible.ts'

test('the palette, the shortcuts and their sheet reach the window without a mouse', async ({ app }) => {
  await app.startInProject([say('Rounded.')])
  const { page, composer } = app
  const heading = page.getByRole('main').getByRole('heading', { level: 1 })
  const palette = page.getByRole('dialog', { name: 'Command palette' })
  await app.send('Round the discounts')
  await app.answered('Rounded.')
  await app.shortcut('thread/new')
  await expect(heading).not.toHaveText('Round the discounts')

  await app.shortcut('palette')
  await expect(palette.getByRole('option', { name: 'Settings' })).toBeAttached()
  await expect(palette.getByRole('option', { name: 'Stop the turn' })).toBeHidden()
  await expectAccessible(page)
  await page.keyboard.type('rnd disc')
  await expect(palette.getByRole('option').first()).toContainText('Round the discounts')
  await page.keyboard.press('Enter')
  await expect(heading).toHaveText('Round the discounts')
  await expect(composer).toBeFocused()

  // Neither behind a dialog nor while an input method composes does a shortcut fire.
  await app.shortcut('shortcuts')
  await expect(page.getByRole('dialog', { name: 'Keyboard shortcuts' })).toContainText('Leave the terminal')
  await app.shortcut('settings')
  await page.keyboard.press('Escape')
  await expect(composer).toBeFocused()
  await composer.dispatchEvent('keydown', { key: 'F2', isComposing: true })
  await app.shortcut('focus/next')
  await expect(app.sidebar.locator('[aria-current="true"]')).toBeFocused()
  await app.shortcut('composer/focus')
  await expect(composer).toBeFocused()
})

test('the theme and the panes are remembered, fit at 200% zoom, and fail one at a time', async ({ app }) => {
  await app.startInProject([])
  const { page, sidebar } = app
  const width = async () => Math.round((await sidebar.boundingBox()).width)
  const body = page.locator('body')
  await page.emulateMedia({ colorScheme: 'light' })
  await app.command('Use the dark theme')
  await page.getByRole('separator', { name: 'Resize the sidebar' }).press('ArrowRight')
  await expect.poll(width).toBeGreaterThan(300)
  const dragged = await width()
  await page.reload()
  await expect(body).toHaveCSS('background-color', 'rgb(19, 20, 22)')
  await expect.poll(width).toBe(dragged)
  await app.command('Use the system’s theme')
  await expect(body).toHaveCSS('background-color', 'rgb(255, 255, 255)')

  await page.evaluate(() => {
    const { getPropertyValue } = Object.getOwnPropertyDescriptors(CSSStyleDeclaration.prototype)
    CSSStyleDeclaration.prototype.getPropertyValue = function (name) {
      if (name === '--mono' && !window.mended) throw new Error('No font today')
      return getPropertyValue.value.call(this, name)
    }
  })
  await app.shortcut('terminal/toggle')
  await expect(page.getByRole('alert')).toContainText('The terminal could not be shownNo font today')
  await app.composer.fill('Still here')
  await page.evaluate(() => (window.mended = true))
  await app.button('Try again').click()
  await expect(app.terminal).toContainText(/[$#] /)

  await page.setViewportSize({ width: 720, height: 440 })
  await expect(sidebar).toBeHidden()
  for (const part of [app.button('Send'), app.button('Close the shell')])
    await expect(part).toBeInViewport({ ratio: 1 })
  await app.button('Show or hide the sidebar').click()
  await sidebar.getByRole('button', { name: /^Settings/ }).click()
  await expect(sidebar).toBeHidden()
  await expect(page.getByRole('heading', { name: 'Settings', level: 1 })).toBeVisible()
})
