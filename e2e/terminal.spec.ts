import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expectAccessible } from './fixture/accessible.ts'
import { exec, expect, say, test } from './fixture/test.ts'

test('the user has a real shell in the thread’s folder, which outlasts a reload', async ({ app }) => {
  const { folder } = await app.startInProject([])
  const { keyboard } = app.page
  await app.button('Terminal').click()
  await expect(app.terminal).toContainText(/[$#] /)
  // The last part asks the terminal what it is, and swallows the answer.
  await keyboard.type(`test -t 0 && echo "in $PWD"; printf '\\033[c'; read -rsd c; echo "asked $((6 * 7))"\n`)
  await expect(app.terminal).toContainText(`in ${folder}`)
  await expect(app.terminal).toContainText('asked 42')

  await app.page.reload()
  await expect(app.terminal).toContainText('asked 42')
  await expect(app.composer).toBeFocused()
  await app.terminal.click()
  // Had the replayed question been answered again, the answer would spoil this command.
  await keyboard.type('exit 7\n')
  await expect(app.terminal).toContainText('Ended with exit code 7.')
  await expect(app.terminal).toContainText('asked 42')
  await app.button('Close the tab').click()
  await expect(app.button('Open a shell')).toBeVisible()
})

test('a full-screen program keeps its screen and its keys over a thread switch', async ({ app }) => {
  const { folder } = await app.startInProject([say('Hello.')])
  const { keyboard } = app.page
  await app.send('First')
  await app.answered('Hello.')
  await app.shortcut('terminal/toggle')
  await expect(app.terminal).toContainText(/[$#] /)
  // It draws a header once, prints more below it than is kept, and then records the keys that reach it.
  const draw = String.raw`printf '\033[?1049h\033[?2004h\033[HHEAD%s\033[2r\033[2H' ER; seq -f %050g 6000`
  await keyboard.insertText(`stty raw opost -echo; ${draw}; echo "ready $((6 * 7))"; cat > keys`)
  await keyboard.press('Enter')
  await expect(app.terminal).toContainText('ready 42')

  await app.newThread()
  await expect(app.button('Open a shell')).toBeVisible()
  await app.command('First')
  await expect(app.terminal).toContainText(/HEADER.*06000\s*ready 42/)

  await app.terminal.click()
  for (const key of 'bfjko') await keyboard.press(`Control+${key}`)
  await app.terminal.getByText('HEADER').dblclick({ force: true, position: { x: 10, y: 5 } })
  await app.shortcut('terminal/copy', 'inTerminal')
  await keyboard.press(process.platform === 'darwin' ? 'Meta+V' : 'Control+Shift+V')
  await expect.poll(() => readFileSync(join(folder, 'keys'), 'utf8')).toBe('\x02\x06\n\v\x0f\x1b[200~HEADER\x1b[201~')
  await app.shortcut('focus/previous')
  await expect(app.composer).toBeFocused()
})

test('output can be searched, sent to the composer and followed to a page or a file', async ({ app }) => {
  const site = await app.site('the docs')
  const editor = join(app.folder('tools', { vi: '#!/bin/sh\necho "editing $1 ${2##*/}"; read done' }), 'vi')
  chmodSync(editor, 0o755)
  await app.startInProject([], {
    files: {
      'cart.js': '',
      log: `cart.js:12:5 broke\n${site.url}/help\nneedle one\n${'hay\n'.repeat(100)}needle two\n`,
    },
    top: `editor = "${editor}"`,
  })
  const { keyboard } = app.page
  await app.shortcut('terminal/new')
  await expect(app.terminal).toContainText(/[$#] /)
  await keyboard.type('cat log\n')
  await expect(app.terminal).toContainText('needle two')

  await app.shortcut('terminal/find', 'inTerminal')
  await keyboard.type('needle')
  await expect(app.terminal.getByRole('status')).toHaveText('2 of 2')
  await keyboard.press('Enter')
  await expect(app.terminal).toContainText('needle one')
  await expectAccessible(app.page, '.terminal-pane')
  await keyboard.press('Escape')
  await app.terminal.click({ button: 'right' })
  await app.page.getByRole('menuitem', { name: 'Add to message' }).click()
  await expect(app.composer).toHaveValue('```\nneedle\n```\n')
  await expect(app.composer).toBeFocused()

  /** xterm finds a link when the pointer comes over it, and its rows take no clicks themselves. */
  const link = (text) => ({
    async click() {
      const { x, y } = await app.terminal.getByText(text).boundingBox()
      await app.page.mouse.move(x + 30, y + 7, { steps: 2 })
      await expect(app.terminal.locator('.xterm-cursor-pointer')).toBeVisible()
      await app.page.mouse.click(x + 30, y + 7)
    },
  })
  expect(await app.host.openedBy(link('/help'))).toBe(`${site.url}/help`)
  await link('cart.js:12').click()
  await expect(app.terminal).toContainText('editing +12 cart.js')
  await expect(app.page.getByRole('tab', { selected: true })).toHaveText('vi')
  await app.shortcut('terminal/previous', 'inTerminal')
  await expect(app.terminal).toContainText('needle two')
})

test('a password typed into the agent’s command reaches it, and never the model', async ({ app }) => {
  const { model, folder } = await app.startInProject([
    exec('read -rsp "Password: " word; echo "$word" > typed; echo "got ${#word} characters"', { tty: true }),
    say('Signed in.'),
  ])
  await app.send('Sign in')
  await app.button('Show in the terminal').click()
  await expect(app.terminal).toContainText('Password:')
  await app.page.keyboard.type('open-sesame\n')

  await app.answered('Signed in.')
  await expect(app.terminal).toContainText('got 11 characters')
  expect(readFileSync(join(folder, 'typed'), 'utf8')).toBe('open-sesame\n')
  expect(model.requests.at(-1).text).toContain('got 11 characters')
  expect(JSON.stringify(model.requests)).not.toContain('open-sesame')
})

test('a dev server’s port opens in the user’s browser, and the server can be stopped', async ({ app }) => {
  const server = `require('node:http').createServer((_, reply) => reply.end('the shop')).listen(0, '127.0.0.1', () => console.log('ready'))`
  await app.startInProject([exec('node server.cjs', { yield_time_ms: 250 }), say('It is running.')], {
    files: { 'server.cjs': server },
  })
  await app.send('Start the server')
  await app.answered('It is running.')

  const port = app.page.getByRole('button', { name: /^Open port/ })
  const address = await app.host.openedBy(port)
  expect(await (await fetch(address)).text()).toBe('the shop')

  await app.button('Terminal, 1 running').click()
  await expect(app.terminal).toContainText('ready')
  await expect(app.terminal).toContainText('It takes no input.')
  await app.button('Stop node server.cjs').click()
  await expect(app.terminal).toContainText('Ended')
  await expect(port).toBeHidden()
})
