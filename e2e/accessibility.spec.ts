import { join } from 'node:path'
import { expectAccessible } from './fixture/accessible.ts'
import { root } from './fixture/binaries.ts'
import { commitAll } from './fixture/changes.ts'
import { openSection } from './fixture/settings.ts'
import { escalated, exec, expect, onDesktop, say, test } from './fixture/test.ts'

// The palette, the terminal's search, the overview, the comparison, a landing in conflict, receipts and the checks dialog
// are checked in their own specs.

const everything = join(root, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js')

/** Checks the page once it shows this text. */
async function check({ page }, text) {
  await expect(page.getByText(text).filter({ visible: true }).first()).toBeVisible()
  await test.step(String(text), () => expectAccessible(page))
}

/** Opens a dialog, menu or popup, checks it and closes it. */
async function visit(app, open, text) {
  const layer = app.page.locator('.modal, .menu, .popup, .side-floating')
  await (typeof open === 'function' ? open() : app.page.getByRole('button', { name: open }).first().click())
  await expect(layer.getByText(text).first()).toBeVisible()
  await test.step(String(text), () => expectAccessible(app.page))
  await app.page.keyboard.press('Escape')
  await expect(layer).toBeHidden()
}

test('the first screens, the composer’s choices and every section of the settings pass axe', async ({ app }) => {
  const model = await app.model([])
  const mcpServers = { local: { command: 'no-such-program' } }
  const folder = app.folder('shop', { 'price.js': '', '.mcp.json': JSON.stringify({ mcpServers }) })
  commitAll(app, folder)
  app.folder('.codex', { 'config.toml': '[mcp_servers.gone]\ncommand = "no-such-program"\n' })
  await app.start()
  const { page } = app
  const tab = (name) => page.getByRole('tab', { name, exact: true }).click()

  await check(app, 'Welcome to Warrant')
  await app.field('Provider').selectOption('Other, by URL')
  await app.field('Base URL').fill(model.url)
  await app.field('Model').fill('test-model')
  await app.button('Connect').click()
  await check(app, 'Choose where to work')
  if (!onDesktop) await visit(app, 'New folder…', 'Up one folder')
  await app.host.chooseFolder(app.button('Open folder…'), folder)
  await check(app, 'Grant and open')
  await app.button('Grant and open').click()
  await expect(app.button('Grant and open')).toBeHidden()

  await page.locator('input[type=file]').setInputFiles(join(root, 'resources/icon.png'))
  await app.composer.fill('/')
  await check(app, '/settings')
  await app.composer.fill('')
  await visit(app, /^icon\.png/, 'Close')
  await visit(app, /^Mode:/, 'Full access')
  await visit(app, /^Model:/, 'Provider')
  await page.getByRole('button', { name: /^Works in:/ }).click()
  await visit(app, () => page.getByRole('radio', { name: /^Best of N/ }).check(), 'Start from')
  await page.getByRole('button', { name: /^Works in:/ }).click()
  await visit(app, 'Worktree set-up…', 'Set-up command')
  await visit(app, () => app.shortcut('shortcuts'), 'Leave the terminal')

  await app.settings()
  await check(app, 'Dark')
  await tab('Models')
  await app.button('Add provider…').click()
  await check(app, 'API key')
  await tab('Instructions')
  await check(app, 'Your instructions')
  await tab('MCP servers')
  await check(app, 'Trust this server')
  await app.button('Import').click()
  await visit(app, () => page.getByRole('menuitem', { name: 'From Codex…' }).click(), 'Import 1 server')
  await app.button('Add server…').click()
  await check(app, 'Add and start')
  await app.button('Cancel').click()
  for (const name of ['Web search', 'Sandbox', 'Storage', 'shop']) {
    await tab(name)
    await expect(page.getByRole('tabpanel', { name }).getByRole('heading').first()).toBeVisible()
    await check(app, name)
  }
})

test('a thread’s questions, steps, tabs and dialogs pass axe', async ({ app }) => {
  const model = await app.model([
    (reply) => {
      reply.think('The price is rounded down.')
      reply.call('update_plan', { plan: [{ step: 'Fix the price', status: 'in_progress' }] })
      reply.call('read_file', { path: 'price.js' })
      reply.exec('grep -n round price.js')
    },
    exec('sh test.sh', escalated),
    (reply) => reply.call('ask_user', { question: 'Round which way?', choices: ['Up', 'Down'] }),
    (reply) => reply.call('mcp__demo__trigger-elicitation-request', {}),
    (reply) => {
      reply.call('remember', { text: 'Prices are in cents.' })
      reply.patch('*** Update File: price.js\n@@\n-export const price = 904\n+export const price = 905 // cents')
    },
    say('## Fixed\n\nSee `price.js:1`.\n\n```js\nround("1")\n```\n\n| Was | Is |\n|-|-|\n| 904 | 905 |\n\n- [x] Done'),
    (reply) => reply.call('propose_plan', { plan: '## Taxes\n\n1. Round them too' }),
  ])
  const folder = app.folder('shop', {
    'price.js': 'export const price = 904\n',
    'test.sh': String.raw`printf '\033[31mexpected 905\033[0m\n'; exit 1`,
  })
  commitAll(app, folder)
  const args = JSON.stringify([everything, 'stdio'])
  app.configure(
    model.url,
    `[mcp_servers.demo]\ncommand = ${JSON.stringify(process.execPath)}\nargs = ${args}\nrequired = true`,
  )
  await app.start()
  await app.openFolder(folder)
  const { page } = app
  const tab = (name) => page.getByRole('tab', { name, exact: true }).click()

  await page.getByRole('button', { name: /^Works in:/ }).click()
  await page.getByRole('radio', { name: /^Worktree/ }).check()
  await app.send('Fix the price')
  await expect(app.approval).toBeVisible()
  await app.composer.fill('Then the taxes')
  await app.composer.press('Alt+Enter')
  await page.getByRole('button', { name: /^Always allow/ }).click()
  await check(app, 'Then the taxes')
  await app.waiting.getByRole('button').last().click()
  await app.button('Back').click()
  await app.button('Allow once').click()
  await app.rows('Command').getByRole('button', { name: 'sh test.sh' }).click()
  await check(app, 'The agent has a question')
  await app.button('Up').click()
  await check(app, 'Call this tool?')
  await app.button('Allow once').click()
  await app.button('Submit').click()
  await check(app, 'Fill this in.')
  await app.button('Decline').click()
  await app.answered('Fixed')

  await app.button('Inspect').click()
  await app.button('Comment on line 1').click()
  await app.shortcut('thread/find')
  await page.keyboard.type('price')
  await check(app, 'Add comment')
  await page.keyboard.press('Escape')
  await app.button('Cancel').click()
  await visit(app, /^Scope:/, 'Everything uncommitted')
  await visit(app, 'Commit…', 'Commit message')
  await visit(app, /^Undo$/, '1 file will change')
  await visit(app, 'Edit and retry', 'Retry in a new thread')
  await visit(app, /^Bring home$/, 'Commit message')
  await visit(app, /^Usage:/, 'Spending limit')
  await tab('Evidence')
  await check(app, 'Hand-off')
  await tab('Context')
  await check(app, 'Tools')
  await tab('Notes')
  await app.shortcut('composer/plan')
  await app.send('Plan the taxes')
  await check(app, 'Approve plan')
  await app.shortcut('turn/stop')

  await openSection(app, 'MCP servers')
  await page.getByRole('button', { name: /^demo / }).click()
  await check(app, 'get-tiny-image')
  await app.button('Done').click()

  await visit(app, 'Actions for Fix the price', 'Archive')
  await visit(app, () => app.shortcut('thread/rename'), 'Title')
  await visit(app, () => app.command('Delete thread'), 'not been brought home')
  await app.shortcut('thread/archive')
  await check(app, 'Archive this thread?')
  await app.button('Archive').click()
  await check(app, 'Restore')
  await visit(app, 'Archived threads of shop', 'Fix the price')
  await app.shortcut('history/search')
  await visit(app, () => page.getByRole('combobox', { name: 'Words to find' }).fill('cents'), /\d results?/)
  await page.setViewportSize({ width: 720, height: 440 })
  await expect(app.sidebar).toBeHidden()
  await visit(app, 'Show or hide the sidebar', 'Overview')
  if (onDesktop) return
  await app.host.quit()
  await check(app, 'Connection lost')
})
