import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expectAccessible } from './fixture/accessible.ts'
import { root } from './fixture/binaries.ts'
import { openSection } from './fixture/settings.ts'
import { expect, say, test } from './fixture/test.ts'

const everything = join(root, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js')

test('an MCP server is added, lists its tools, asks before a call, and offers its prompts under /', async ({ app }) => {
  const { model } = await app.startInProject([
    (reply) => reply.call('mcp__demo__echo', { message: 'ping' }),
    say('It echoed.'),
  ])
  const { page } = app
  const section = await openSection(app, 'MCP servers')
  await app.button('Add server…').click()
  await app.field('Name').fill('demo')
  await app.field('Command').fill(`"${process.execPath}" "${everything}`)
  await app.button('Add and start').click()
  await expect(app.field('Command')).toBeFocused()
  await expect(app.field('Command')).toHaveAccessibleDescription('A quote is not closed.')
  await app.field('Name').fill('-demo')
  await app.field('Command').press('End')
  await page.keyboard.type('" stdio\n')
  await expect(app.field('Name')).toHaveAccessibleDescription(/must start with a letter/)
  await app.field('Name').fill('demo')
  await page.keyboard.press('Enter')
  await section.getByRole('button', { name: /^demo Running \d+ tools/ }).click()
  await expect(section.getByRole('checkbox', { name: /^echo/ })).toBeChecked()
  await expect(app.field('Log')).toHaveValue(/STDIO/i)
  await app.button('Done').click()

  await app.composer.fill('/args')
  await expect(page.getByRole('option')).toHaveText([/^\/demo:args-prompt/])
  await page.keyboard.press('Enter')
  await expect(app.field('city')).toBeVisible()
  await expectAccessible(app.page)
  await app.field('city').fill('Oslo')
  await page.keyboard.press('Enter')
  await expect(app.composer).toHaveValue(/weather in Oslo/)
  await expect(app.composer).toBeFocused()
  await page.keyboard.press('Enter')
  await expect(app.approval).toContainText(/echo[^]*ping/)
  await app.approval.getByRole('button', { name: /^Always/ }).click()
  await app.answered('It echoed.')
  expect(model.requests.at(-1).outputs).toEqual([expect.stringContaining('Echo: ping')])

  await openSection(app, 'MCP servers')
  await app.button('Revoke', app.region('Allowed tools')).click()
  await expect(app.region('Allowed tools')).toContainText('None.')
  await app.button('Actions for demo').click()
  await page.getByRole('menuitem', { name: 'Remove…' }).click()
  await expect(app.button('Remove')).toBeVisible()
  await expectAccessible(app.page)
  await app.button('Remove').click()
  await expect(app.region('Your servers')).toContainText('None yet.')
})

test('a project’s server waits for consent, and servers, instructions, search and looks are set in one place', async ({
  app,
}) => {
  const searx = await app.site(
    JSON.stringify({ results: [{ url: 'https://example.org/', title: 'Hit', content: '' }] }),
  )
  app.folder('.codex', { 'config.toml': '[mcp_servers.gone]\ncommand = "no-such-program"\n' })
  const mcpServers = { local: { command: 'no-such-program', args: ['--root', 'my files'] } }
  await app.startInProject([], { files: { '.mcp.json': JSON.stringify({ mcpServers }) } })
  const { page } = app
  const tab = (name) => page.getByRole('tab', { name, exact: true }).click()

  const banner = app.region('This project has its own MCP server')
  await expect(banner).toContainText("no-such-program --root 'my files'")
  await app.button('Ignore', banner).click()
  await expect(banner).toBeHidden()
  await openSection(app, 'MCP servers')
  await app.button('Trust this server', app.region('Servers of shop')).click()
  await expect(app.button('Stop trusting')).toBeVisible()
  await app.button('Import').click()
  await page.getByRole('menuitem', { name: 'From Codex…' }).click()
  await app.button('Import 1 server').click()
  await app.button('Start', app.region('Your servers')).click()
  await expect(app.region('Your servers').getByRole('alert')).toContainText('no-such-program')

  const file = join(app.env.WARRANT_HOME, 'AGENTS.md')
  await tab('Instructions')
  await app.field('Your instructions').fill('Answer briefly.')
  writeFileSync(file, 'From the editor.')
  await app.button('Save').click()
  await expect(app.field('The file now')).toHaveValue('From the editor.')

  await tab('Web search')
  await app.field('Address').fill('nowhere')
  await app.button('Connect').click()
  await expect(app.field('Address')).toHaveAttribute('aria-invalid', 'true')
  await app.field('Address').fill(searx.url)
  await app.button('Connect').click()
  await expect(app.region('Web search')).toContainText('The default model searches with SearXNG.')

  await tab('Instructions')
  await app.button('Overwrite').click()
  await expect(app.region('Instructions')).toContainText('Saved.')
  expect(readFileSync(file, 'utf8')).toBe('Answer briefly.')

  await tab('General')
  await page.getByRole('radio', { name: /^Dark/ }).check()
  await page.reload()
  await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark')
})
