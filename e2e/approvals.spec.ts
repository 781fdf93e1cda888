import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { escalated, exec, expect, say, test } from './fixture/test.ts'

test('an approval leaves the focus in the composer, and a denial reaches the model', async ({ app }) => {
  const typing = Promise.withResolvers()
  const outside = join(app.home, 'outside.txt')
  const { model, folder } = await app.startInProject([
    (reply) => typing.promise.then(() => reply.exec(`touch ${outside}`, escalated)),
    exec(`touch ${outside}`, escalated),
    say('Made it.'),
  ])
  await app.send('Make the file')
  await app.page.keyboard.type('and then')
  typing.resolve()

  await expect(app.approval).toContainText(`touch ${outside}`)
  await expect(app.approval).toContainText(folder)
  await expect(app.approval).toContainText('It has to write outside.')
  await expect(app.button('Allow once')).toBeEnabled()
  await app.page.keyboard.type(' more\n')
  await expect(app.composer).toBeFocused()
  await expect(app.waiting).toContainText('and then more')

  await app.button('Deny…').click()
  await app.page.keyboard.type('Ask me once ')
  await app.composeAndConfirm('more')
  await app.page.keyboard.press('Enter')
  await expect(app.rows('Decision')).toContainText([/You denied.*Ask me once more/, 'Waiting for you'])
  expect(model.requests[1].outputs[0]).toContain('Ask me once more')
  expect(existsSync(outside)).toBe(false)

  await app.button('Allow once').click()
  await app.answered('Made it.')
  await expect(app.rows('Command').last()).toContainText('outside the sandbox')
  expect(existsSync(outside)).toBe(true)
})

test('an approval shows from other threads, and survives a reload', async ({ app }) => {
  await app.startInProject([exec('echo hello', escalated), say('Said it.')])
  await app.send('Say hello')
  await expect(app.approval).toBeVisible()
  await app.newThread()
  await app.page.reload()

  await expect(app.button('Say hello, needs you')).toBeVisible()
  await expect(app.page).toHaveTitle('(1) Warrant')
  await expect(app.approval).toBeHidden()
  await app.button('1 thread is waiting for you').click()
  await app.button('Allow once').click()
  await app.answered('Said it.')
  await expect(app.rows('Decision')).toContainText('You allowed once')
})

test('a command cannot hide characters or its end, and a click does not carry over to the next', async ({ app }) => {
  const padded = `echo safe${'\n'.repeat(80)}${' '.repeat(2000)}touch the-end`
  const firstShown = Promise.withResolvers()
  await app.startInProject([
    async (reply) => {
      reply.exec('echo a\u202eb\u200bc', escalated)
      await firstShown.promise
      reply.exec(padded, escalated)
    },
  ])
  await app.send('Run both')
  await expect(app.approval.getByRole('mark')).toHaveText(['U+202E', 'U+200B'])
  firstShown.resolve()
  await expect(app.approval).toContainText('1 more waiting')
  await expect(app.button('Allow once')).toBeEnabled()

  // With the page's clock stopped, the moment just after the swap lasts as long as the test needs.
  await app.page.clock.install()
  await app.page.clock.pauseAt(Date.now() + 60_000)
  await app.button('Allow once').click()
  await expect(app.approval.getByText('echo safe\\ntouch the-end')).toBeVisible()
  await expect(app.button('Allow once')).toBeDisabled()
  await app.page.clock.resume()
  await expect(app.button('Allow once')).toBeEnabled()
  await expect(app.approval.getByText('echo safe\\ntouch the-end')).toBeInViewport({ ratio: 1 })

  await app.button('Stop').click()
  await expect(app.approval).toBeHidden()
  await expect(app.rows('Decision')).toContainText(['You allowed once', 'Not answered'])
})

test('a rule is edited before it is saved, spares the next question, and can be revoked', async ({ app }) => {
  await app.startInProject(
    [exec('git version'), exec('git version --build-options'), say('Both ran.'), exec('git version')],
    { mode: 'Ask every time' },
  )
  await app.send('Check git')
  await app.button('Always allow…').click()
  await expect(app.page.getByLabel('Rule 1')).toHaveValue(/^git/)
  await app.page.getByLabel('Rule 1').fill("git 'version")
  await app.button('Save and allow').click()
  await expect(app.approval.getByRole('alert')).toBeVisible()
  await app.page.getByLabel('Rule 1').fill('git version')
  await app.button('Save and allow').click()
  await app.answered('Both ran.')
  await expect(app.rows('Command')).toContainText(['exit 0', 'exit 0'])

  const rules = await app.settings('Rules')
  await expect(rules.getByRole('listitem')).toContainText(['Allow git version'])
  await app.button('Revoke', rules).click()
  await expect(rules.getByRole('listitem')).toHaveCount(0)
  await app.button('Done').click()
  await app.send('Again')
  await expect(app.approval).toContainText('Run this command?')
})

test('a patch, and input to a running command, each ask when every step asks', async ({ app }) => {
  const { folder } = await app.startInProject(
    [
      (reply) => reply.patch('*** Add File: note.txt\n+plain\u202etext'),
      exec('head -n 1 > typed.txt', { tty: true, yield_time_ms: 250 }),
      (reply, { outputs }) => {
        const session = Number(/session ID (\d+)/.exec(outputs.at(-1))[1])
        reply.call('write_stdin', { session_id: session, chars: 'yes\n', yield_time_ms: 30_000 })
      },
      say('All three done.'),
    ],
    { mode: 'Ask every time' },
  )
  await app.send('Write and type')
  await expect(app.approval).toContainText(/Apply this change\?.*note\.txt.*plainU\+202Etext/s)
  await expect(app.approval.getByRole('button', { name: /allow/i })).toHaveText(['Allow once'])
  expect(existsSync(join(folder, 'note.txt'))).toBe(false)
  await app.button('Allow once').click()

  await expect(app.approval).toContainText('Run this command?')
  await app.button('Allow once').click()
  await expect(app.approval).toContainText(/Type this into a running command\?.*yes\\n/s)
  await app.button('Allow once').click()
  await app.answered('All three done.')
  await expect(app.rows('Input')).toContainText('yes')
  expect(readFileSync(join(folder, 'typed.txt'), 'utf8')).toBe('yes\n')
  expect(existsSync(join(folder, 'note.txt'))).toBe(true)
})

test('a destructive command asks even in Auto, and the mode can change in the middle of a turn', async ({ app }) => {
  const outside = join(app.home, 'outside.txt')
  const { folder } = await app.startInProject([exec('rm -r .git'), exec(`touch ${outside}`), say('Finished.')], {
    files: { '.git/HEAD': 'ref: refs/heads/main\n' },
  })
  await app.send('Clean up')
  await expect(app.approval).toContainText('Run this destructive command?')
  await app.button('Deny…').click()
  await app.setMode('Full access')
  await expect(app.page.getByRole('main').locator('header')).toContainText('Full access')
  await app.button('Deny').click()

  await app.answered('Finished.')
  expect(existsSync(join(folder, '.git/HEAD'))).toBe(true)
  expect(existsSync(outside)).toBe(true)
})

test('a host is asked for while the command waits, is remembered, and can be revoked', async ({ app }) => {
  const site = await app.site('from the site')
  const download = exec(`curl -sSf --noproxy '' -x "$HTTP_PROXY" ${site.url}`)
  const { model } = await app.startInProject([download, download, say('Got it twice.'), download, say('Was refused.')])
  await app.send('Download it')
  await expect(app.approval).toContainText(site.host)
  await expect(app.approval).toContainText('a service on your own computer')
  expect(site.asked).toEqual([])
  await app.button('Always allow').click()
  await app.answered('Got it twice.')
  expect(model.requests[2].outputs).toEqual(Array(2).fill(expect.stringContaining('from the site')))

  const hosts = await app.settings('Hosts')
  await expect(hosts).toContainText(site.host)
  await app.button('Revoke', hosts).click()
  await expect(hosts).not.toContainText(site.host)
  await app.button('Done').click()
  await app.send('Once more')
  await app.button('Deny…').click()
  await app.button('Deny').click()
  await app.answered('Was refused.')
  expect(site.asked).toHaveLength(2)
})
