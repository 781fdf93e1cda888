import { readFileSync } from 'node:fs'
import { join } from 'node:path'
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

  await app.button('Terminal').click()
  await expect(app.terminal).toContainText('ready')
  await expect(app.terminal).toContainText('It takes no input.')
  await app.button('Stop node server.cjs').click()
  await expect(app.terminal).toContainText('Ended')
  await expect(port).toBeHidden()
})
