import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expectAccessible } from './fixture/accessible.ts'
import { exec, expect, say, test } from './fixture/test.ts'

test('the user has a real shell beside the thread, which outlasts a reload and a thread switch', async ({ app }) => {
  const site = await app.site('the docs')
  const editor = join(app.folder('tools', { vi: '#!/bin/sh\necho "editing $1 ${2##*/}"; read done' }), 'vi')
  chmodSync(editor, 0o755)
  const { folder } = await app.startInProject([], {
    files: {
      'cart.js': '',
      log: `cart.js:12:5 broke\n${site.url}/help\nneedle one\n${'hay\n'.repeat(100)}needle two\n`,
    },
    top: `editor = "${editor}"`,
  })
  const { keyboard } = app.page
  async function run(command) {
    await keyboard.insertText(command)
    await keyboard.press('Enter')
  }
  await app.turn('First', [], 'Hello.')

  await test.step('it runs in the thread’s folder, and a reload answers no question twice', async () => {
    await app.button('Terminal').click()
    await expect(app.terminal).toContainText(/[$#] /)
    // The last part asks the terminal what it is, and swallows the answer.
    await run(`test -t 0 && echo "in $PWD"; printf '\\033[c'; read -rsd c; echo "asked $((6 * 7))"`)
    await expect(app.terminal).toContainText(`in ${folder}`)
    await expect(app.terminal).toContainText('asked 42')

    await app.page.reload()
    await expect(app.terminal).toContainText('asked 42')
    await expect(app.composer).toBeFocused()
    await app.terminal.click()
    // Had the replayed question been answered again, the answer would spoil this command.
    await keyboard.type('exit 7\n')
    await expect(app.terminal).toContainText('Ended with exit code 7.')
    await app.inspect('Notes')
    await app.button('Close the pane').click()
    await expect(app.tab('Notes')).toBeHidden()
    await expect(app.terminal).toContainText('asked 42')
    await app.button('Close the tab').click()
    await expect(app.button('Open a shell')).toBeVisible()
  })

  await test.step('output is searched, sent to the composer and followed to a page or a file', async () => {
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

  await test.step('a full-screen program keeps its screen and its keys', async () => {
    await app.terminal.click()
    // It draws a header once, prints more below it than is kept, and then records the keys that reach it.
    const draw = String.raw`printf '\033[?1049h\033[?2004h\033[HHEAD%s\033[2r\033[2H' ER; seq -f %050g 6000`
    await run(`stty raw opost -echo; ${draw}; echo "ready $((6 * 7))"; cat > keys`)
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
})

test('the agent’s commands take a password, serve a port, and end with Stop or with the grant', async ({ app }) => {
  const server = `require('node:http').createServer((_, reply) => reply.end('the shop')).listen(0, '127.0.0.1', () => console.log('ready'))`
  const { model, folder } = await app.startInProject([], { files: { 'server.cjs': server } })

  await test.step('a password that is typed into a command reaches it, and never the model', async () => {
    await app.send(
      'Sign in',
      exec('read -rsp "Password: " word; echo "$word" > typed; echo "got ${#word} characters"', { tty: true }),
      say('Signed in.'),
    )
    await app.button('Show in the terminal').click()
    await expect(app.terminal).toContainText('Password:')
    await app.page.keyboard.type('open-sesame\n')

    await app.answered('Signed in.')
    await expect(app.terminal).toContainText('got 11 characters')
    expect(readFileSync(join(folder, 'typed'), 'utf8')).toBe('open-sesame\n')
    expect(model.requests.at(-1).text).toContain('got 11 characters')
    expect(JSON.stringify(model.requests)).not.toContain('open-sesame')
    await app.shortcut('terminal/toggle', 'inTerminal')
  })

  await test.step('a dev server’s port opens in the user’s browser, and the server can be stopped', async () => {
    await app.newThread()
    await app.turn('Start the server', [exec('node server.cjs', { yield_time_ms: 250 })], 'It is running.')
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

  await test.step('revoking the project’s folder ends a command, and the folder can be opened again', async () => {
    await app.turn('Wait', [exec('sleep 600', { yield_time_ms: 250 })], 'It is waiting.')
    await app.settings('shop')
    await app.button('Revoke', app.region('Folders')).click()
    await expect(app.region('shop', app.sidebar)).toContainText('revoked')
    await app.button('Done').click()
    await expect(app.rows('Command').last()).toContainText(/exit \d|interrupted/)

    await app.host.chooseFolder(app.button('Open the folder again…'), folder)
    await app.button('Grant and open').click()
    await expect(app.region('shop', app.sidebar)).toContainText('read and write')
    await expect(app.button('Start the server, completed')).toBeVisible()
  })
})
