import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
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

test('in plan mode a question is answered, a plan is sent back and edited, and only then a patch applies', async ({
  app,
}) => {
  const patch = (reply) => reply.patch('*** Update File: price.txt\n@@\n-904\n+905')
  const ask = (question) => (reply) => reply.call('ask_user', { question, choices: ['Up', 'Down'] })
  const propose = (plan) => (reply) => reply.call('propose_plan', { plan })
  const { model, folder } = await app.startInProject(
    [
      ask('Round which way?'),
      ask('And taxes?'),
      (reply) => reply.call('spawn_agent', { task: 'Look at tips' }),
      ask('And tips?'),
      say('Tips are whole.'),
      patch,
      propose('Rewrite it all'),
      propose('## Round\n\n1. Edit the price'),
      patch,
      say('Rounded.'),
    ],
    { files: { 'price.txt': '904\n' } },
  )
  const price = () => readFileSync(join(folder, 'price.txt'), 'utf8')
  await app.shortcut('composer/plan')
  await expect(app.page.getByRole('button', { name: /^Plan/, pressed: true })).toBeVisible()
  await app.send('Fix the rounding')

  await expect(app.button('Up', app.approval)).toBeEnabled()
  await expect(app.composer).toBeFocused()
  await app.page.keyboard.press('Enter')
  await app.shortcut('approval/focus')
  await expect(app.approval).toBeFocused()
  await app.page.keyboard.press('Enter')
  for (const key of ['Tab', 'Tab', 'Enter']) await app.page.keyboard.press(key)
  await expect(app.approval).toContainText('And taxes?')
  await app.field('Your answer').fill('To the even cent')
  await app.button('Answer').click()
  await expect(app.approval).toContainText(/child agent “Look at tips”.*And tips\?/s)
  await expect(app.rows('Child agent')).toContainText('needs you')
  await app.button('Decline').click()

  await app.button('Send back…').click()
  expect(model.requests[6].outputs).toEqual(
    [/answers: Down/, /To the even cent/, /Tips are whole/, /^error:/].map((text) => expect.stringMatching(text)),
  )
  await app.page.keyboard.type('Smaller, please\n')
  await expect(app.approval.getByRole('heading', { name: 'Round' })).toBeVisible()
  expect(model.requests[7].outputs.at(-1)).toContain('Smaller, please')
  await app.button('Edit', app.approval).click()
  await app.field('Plan in Markdown').fill('## Round\n\n1. Edit the price\n2. Touch nothing else')
  await app.page.reload()
  await expect(app.approval.getByRole('listitem')).toHaveText(['Edit the price', 'Touch nothing else'])
  expect(price()).toBe('904\n')

  await app.button('Approve plan').click()
  await app.answered('Rounded.')
  expect(model.requests[8].text).toContain('2. Touch nothing else')
  expect(price()).toBe('905\n')
  await expect(app.rows('Decision')).toContainText([
    /You answered.*Down/,
    /even cent/,
    /sent the plan back.*Smaller/,
    /approved the plan.*with your edits/,
  ])
  await app.button('Open its thread', app.rows('Child agent')).click()
  await expect(app.rows('Decision')).toContainText(['You declined'])
})

test('a server’s tool is allowed for the thread, shows its image, and its form names what is wrong', async ({
  app,
}) => {
  const server = fileURLToPath(
    new URL('../node_modules/@modelcontextprotocol/server-everything/dist/index.js', import.meta.url),
  )
  const tool = (name) => (reply) => reply.call(`mcp__demo__${name}`, {})
  const { model } = await app.startInProject(
    [tool('get-tiny-image'), tool('get-tiny-image'), tool('trigger-elicitation-request'), say('All filled in.')],
    {
      more: `[mcp_servers.demo]\ncommand = ${JSON.stringify(process.execPath)}\nargs = ${JSON.stringify([server, 'stdio'])}\nrequired = true`,
    },
  )
  await app.send('Use the server')
  await expect(app.approval).toContainText(/Call this tool\?.*demo.*get-tiny-image/s)
  await app.button('Allow for this thread').click()
  await expect(app.approval).toContainText('trigger-elicitation-request')
  await expect(app.timeline.getByRole('img', { name: 'Image 1 from get-tiny-image' })).toHaveCount(2)
  await app.button('Allow once').click()

  const name = app.approval.getByRole('textbox', { name: 'String required' })
  const integer = app.approval.getByRole('textbox', { name: 'Integer', exact: true })
  await integer.fill('1.5')
  await app.button('Submit').click()
  await expect(name).toBeFocused()
  await expect(name).toHaveAccessibleDescription(/^Fill this in\./)
  await expect(integer).toHaveAccessibleDescription(/^Enter a whole number\./)
  await name.fill('Shop')
  await integer.fill('7')
  await app.button('Submit').click()
  await app.answered('All filled in.')
  expect(model.requests[3].outputs.at(-1)).toMatch(/"name": "Shop".*"integer": 7/s)
})
