import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { closePopup, expectAccessible, expectAccessiblePopup } from './fixture/accessible.ts'
import { root } from './fixture/binaries.ts'
import { expect, say, test } from './fixture/test.ts'

const everything = join(root, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js')
const SECTION = '[role=tabpanel]'

test('an MCP server is added, its prompts and tools are used with the user’s consent, and it is removed', async ({
  app,
}) => {
  const tool = (name) => (reply) => reply.call(`mcp__demo__${name}`, {})
  const { model } = await app.startInProject([
    tool('get-tiny-image'),
    tool('get-tiny-image'),
    tool('trigger-elicitation-request'),
    say('All filled in.'),
  ])
  const { page } = app

  await test.step('the form names what is wrong, and the server lists its tools', async () => {
    const section = await app.settings('MCP servers')
    await app.button('Add server…').click()
    await app.field('Name').fill('demo')
    await app.field('Command').fill(`"${process.execPath}" "${everything}`)
    await app.button('Add and start').click()
    await expect(app.field('Command')).toBeFocused()
    await expect(app.field('Command')).toHaveAccessibleDescription('A quote is not closed.')
    await expectAccessible(page, SECTION)
    await app.field('Name').fill('-demo')
    await app.field('Command').press('End')
    await page.keyboard.type('" stdio\n')
    await expect(app.field('Name')).toHaveAccessibleDescription(/must start with a letter/)
    await app.field('Name').fill('demo')
    await page.keyboard.press('Enter')
    await section.getByRole('button', { name: /^demo Running \d+ tools/ }).click()
    await expect(section.getByRole('checkbox', { name: /^echo/ })).toBeChecked()
    await expect(app.field('Log')).toHaveValue(/STDIO/i)
    await expectAccessible(page, SECTION)
    await app.button('Done').click()
  })

  await test.step('its prompts are offered under /', async () => {
    await app.composer.fill('/args')
    await expect(page.getByRole('option')).toHaveText([/^\/demo:args-prompt/])
    await page.keyboard.press('Enter')
    await expect(app.field('city')).toBeVisible()
    await expectAccessiblePopup(page, 'city')
    await app.field('city').fill('Oslo')
    await page.keyboard.press('Enter')
    await expect(app.composer).toHaveValue(/weather in Oslo/)
    await expect(app.composer).toBeFocused()
    await page.keyboard.press('Enter')
  })

  await test.step('a tool is allowed for the thread and shows its image, and another asks in a form', async () => {
    await expect(app.approval).toContainText(/Call this tool\?.*demo.*get-tiny-image/s)
    await app.button('Allow for this thread').click()
    await expect(app.approval).toContainText('trigger-elicitation-request')
    await expect(app.timeline.getByRole('img', { name: 'Image 1 from get-tiny-image' })).toHaveCount(2)
    await expectAccessible(page, 'main')
    await app.approval.getByRole('button', { name: /^Always/ }).click()

    const name = app.approval.getByRole('textbox', { name: 'String required' })
    const integer = app.approval.getByRole('textbox', { name: 'Integer', exact: true })
    await integer.fill('1.5')
    await app.button('Submit').click()
    await expect(name).toBeFocused()
    await expect(name).toHaveAccessibleDescription(/^Fill this in\./)
    await expect(integer).toHaveAccessibleDescription(/^Enter a whole number\./)
    await expectAccessible(page, '.thread-dock')
    await name.fill('Shop')
    await integer.fill('7')
    await app.button('Submit').click()
    await app.answered('All filled in.')
    expect(model.requests[3].outputs.at(-1)).toMatch(/"name": "Shop".*"integer": 7/s)
  })

  await test.step('what was allowed is revoked, and the server removed', async () => {
    await app.settings('MCP servers')
    const revoke = app.button('Revoke', app.region('Allowed tools'))
    for (const count of [2, 1]) {
      await expect(revoke).toHaveCount(count)
      await revoke.first().click()
    }
    await expect(app.region('Allowed tools')).toContainText('None.')
    await app.button('Actions for demo').click()
    await page.getByRole('menuitem', { name: 'Remove…' }).click()
    await expect(app.button('Remove')).toBeVisible()
    await expectAccessiblePopup(page, 'demo')
    await app.button('Remove').click()
    await expect(app.region('Your servers')).toContainText('None yet.')
  })
})

test('servers, instructions and search are set in the settings', async ({ app }) => {
  const searx = await app.site(
    JSON.stringify({ results: [{ url: 'https://example.org/', title: 'Hit', content: '' }] }),
  )
  app.folder('.codex', { 'config.toml': '[mcp_servers.gone]\ncommand = "no-such-program"\n' })
  const mcpServers = { local: { command: 'no-such-program', args: ['--root', 'my files'] } }
  await app.startInProject([], { files: { '.mcp.json': JSON.stringify({ mcpServers }) } })
  const { page } = app

  await test.step('a project’s server waits for consent, and others are imported', async () => {
    const banner = app.region('This project has its own MCP server')
    await expect(banner).toContainText("no-such-program --root 'my files'")
    await app.button('Ignore', banner).click()
    await expect(banner).toBeHidden()
    await app.settings('MCP servers')
    await expect(app.button('Trust this server')).toBeVisible()
    await expectAccessible(page)
    await app.button('Trust this server', app.region('Servers of shop')).click()
    await expect(app.button('Stop trusting')).toBeVisible()
    await app.button('Import').click()
    await page.getByRole('menuitem', { name: 'From Codex…' }).click()
    await expectAccessiblePopup(page, 'Import 1 server')
    await app.button('Import 1 server').click()
    await app.button('Start', app.region('Your servers')).click()
    await expect(app.region('Your servers').getByRole('alert')).toContainText('no-such-program')
  })

  await test.step('an edit of the instructions meets another, and outlasts a visit to the search', async () => {
    const file = join(app.env.WARRANT_HOME, 'AGENTS.md')
    await app.tab('Instructions').click()
    await app.field('Your instructions').fill('Answer briefly.')
    writeFileSync(file, 'From the editor.')
    await app.button('Save').click()
    await expect(app.field('The file now')).toHaveValue('From the editor.')
    await expectAccessible(page, SECTION)

    await app.tab('Web search').click()
    await app.field('Address').fill('nowhere')
    await app.button('Connect').click()
    await expect(app.field('Address')).toHaveAttribute('aria-invalid', 'true')
    await expectAccessible(page, SECTION)
    await app.field('Address').fill(searx.url)
    await app.button('Connect').click()
    await expect(app.region('Web search')).toContainText('The default model searches with SearXNG.')

    await app.tab('Instructions').click()
    await app.button('Overwrite').click()
    await expect(app.region('Instructions')).toContainText('Saved.')
    expect(readFileSync(file, 'utf8')).toBe('Answer briefly.')
  })

  await test.step('the sandbox is described, and the theme chosen', async () => {
    for (const name of ['Sandbox', 'General']) {
      await app.tab(name).click()
      await expect(page.getByRole('tabpanel', { name }).getByRole('heading').first()).toBeVisible()
      await expectAccessible(page, SECTION)
    }
    await page.getByRole('radio', { name: /^Dark/ }).check()
    await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark')
  })
})

test('the palette and the shortcuts reach the window, whose looks are remembered and whose panes fail one at a time', async ({
  app,
}) => {
  await app.startInProject([])
  const { page, composer, sidebar } = app

  await test.step('the palette finds commands and threads', async () => {
    const heading = page.getByRole('main').getByRole('heading', { level: 1 })
    const palette = page.getByRole('dialog', { name: 'Command palette' })
    await app.turn('Round the discounts', [], 'Rounded.')
    await app.shortcut('thread/new')
    await expect(heading).not.toHaveText('Round the discounts')

    await app.shortcut('palette')
    await expect(palette.getByRole('option', { name: 'Settings' })).toBeAttached()
    await expect(palette.getByRole('option', { name: 'Stop the turn' })).toBeHidden()
    await expectAccessiblePopup(page, 'Settings')
    await page.keyboard.type('rnd disc')
    await expect(palette.getByRole('option').first()).toContainText('Round the discounts')
    await page.keyboard.press('Enter')
    await expect(heading).toHaveText('Round the discounts')
    await expect(composer).toBeFocused()
  })

  await test.step('no shortcut fires behind a dialog, or while an input method composes', async () => {
    await app.shortcut('shortcuts')
    await expectAccessiblePopup(page, 'Leave the terminal')
    await app.shortcut('settings')
    await closePopup(page)
    await expect(composer).toBeFocused()
    await composer.dispatchEvent('keydown', { key: 'F2', isComposing: true })
    await app.shortcut('focus/next')
    await expect(app.sidebar.locator('[aria-current="true"]')).toBeFocused()
    await app.shortcut('composer/focus')
    await expect(composer).toBeFocused()
  })

  await test.step('the theme and the sidebar’s width outlast a reload', async () => {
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
  })

  await test.step('a pane that fails leaves the others working', async () => {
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
  })

  await test.step('all fits at 200% zoom', async () => {
    await page.setViewportSize({ width: 720, height: 440 })
    await expect(sidebar).toBeHidden()
    for (const part of [app.button('Send'), app.button('Close the shell')])
      await expect(part).toBeInViewport({ ratio: 1 })
    await app.button('Show or hide the sidebar').click()
    await expectAccessiblePopup(page, 'Overview')
    await sidebar.getByRole('button', { name: /^Settings/ }).click()
    await expect(sidebar).toBeHidden()
    await expect(page.getByRole('heading', { name: 'Settings', level: 1 })).toBeVisible()
  })
})
