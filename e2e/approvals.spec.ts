import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expectAccessible, expectAccessiblePopup } from './fixture/accessible.ts'
import { escalated, exec, expect, held, say, test } from './fixture/test.ts'

test('an approval takes no keys or clicks that were meant for something else, and hides nothing', async ({ app }) => {
  const outside = join(app.home, 'outside.txt')
  const touch = exec(`touch ${outside}`, escalated)
  const { model, folder } = await app.startInProject([])

  await test.step('the focus stays in the composer, and a denial reaches the model', async () => {
    const first = held(touch)
    await app.send('Make the file', first.step, touch, say('Made it.'))
    await app.page.keyboard.type('and then')
    first.release()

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
  })

  await test.step('it shows from other threads, and survives a reload', async () => {
    await app.newThread()
    await app.page.reload()
    await expect(app.button('Make the file, needs you')).toBeVisible()
    await expect(app.page).toHaveTitle('(1) Warrant')
    await expect(app.approval).toBeHidden()
    await app.button('1 thread is waiting for you').click()
    await app.button('Allow once').click()
    await app.answered('Made it.')
    await expect(app.rows('Command').last()).toContainText('outside the sandbox')
    expect(existsSync(outside)).toBe(true)
  })

  await test.step('a command cannot hide characters or its end, and a click does not carry over', async () => {
    const padded = `echo safe${'\n'.repeat(80)}${' '.repeat(2000)}touch the-end`
    const firstShown = Promise.withResolvers()
    await app.newThread()
    await app.send('Run both', async (reply) => {
      reply.exec('echo a\u202eb\u200bc', escalated)
      await firstShown.promise
      reply.exec(padded, escalated)
    })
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
})

test('when every step asks, each kind of step does, and the rules and the mode can be changed', async ({ app }) => {
  const { folder } = await app.startInProject([], {
    mode: 'Ask every time',
    files: { '.git/HEAD': 'ref: refs/heads/main\n', '.warrant/rules.toml': 'allow_outside = ["cp"]\n' },
  })
  const { page } = app

  await test.step('the project’s own rules wait for trust, and again when they change', async () => {
    const banner = app.region('This project has its own rules')
    await expect(banner).toContainText('Allow outside the sandbox cp')
    await app.button('Trust these rules').click()
    await expect(banner).toBeHidden()
    writeFileSync(join(folder, '.warrant/rules.toml'), 'allow_outside = ["cp", "mv"]\n')
    await app.send('Check git', exec('git version'), say('It ran.'))
    await expect(app.approval).toBeVisible()
    await expect(banner).toContainText('Allow outside the sandbox mv')
    await app.button('Ignore').click()
    await expect(banner).toBeHidden()
  })

  await test.step('a rule is edited before it is saved', async () => {
    await app.button('Always allow…').click()
    await expect(app.page.getByLabel('Rule 1')).toHaveValue(/^git/)
    await app.page.getByLabel('Rule 1').fill("git 'version")
    await app.button('Save and allow').click()
    await expect(app.approval.getByRole('alert')).toBeVisible()
    await expectAccessible(page, '.thread-dock')
    await app.page.getByLabel('Rule 1').fill('git version')
    await app.button('Save and allow').click()
    await app.answered('It ran.')
    await expect(app.rows('Command')).toContainText('exit 0')
  })

  await test.step('the settings revoke that rule, and add one that denies', async () => {
    await app.settings('shop')
    await expect(app.region('The project’s own rules')).toContainText('Ignored.')
    const rules = app.region('Rules')
    await expect(rules.getByRole('listitem')).toContainText(['Allow git version'])
    await app.button('Revoke', rules).click()
    await expect(rules.getByRole('listitem')).toHaveCount(0)
    await rules.getByLabel('Effect').selectOption('Deny')
    await rules.getByRole('textbox').fill('touch')
    await app.button('Add rule').click()
    await expect(rules.getByRole('listitem')).toContainText(['Deny touch'])
    await app.button('Done').click()
    await app.turn('Make it', [exec('touch made.txt')], 'I may not.')
    await expect(app.rows('Decision').last()).toContainText('A rule denied')
  })

  await test.step('a patch, a command and input to it each ask', async () => {
    await app.send(
      'Write and type',
      (reply) => reply.patch('*** Add File: note.txt\n+plain\u202etext'),
      exec('head -n 1 > typed.txt', { tty: true, yield_time_ms: 250 }),
      (reply, { outputs }) => {
        const session = Number(/session ID (\d+)/.exec(outputs.at(-1))[1])
        reply.call('write_stdin', { session_id: session, chars: 'yes\n', yield_time_ms: 30_000 })
      },
      say('All three done.'),
    )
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

  await test.step('a destructive command is called that, and the mode changes in the middle of a turn', async () => {
    await app.send('Clean up', exec('rm -r .git'), say('Finished.'))
    await expect(app.approval).toContainText('Run this destructive command?')
    await app.button('Deny…').click()
    await app.button('Mode: Ask every time').click()
    await expectAccessiblePopup(page, 'Full access')
    await page.getByRole('menuitemradio', { name: 'Full access' }).click()
    await expect(app.button('Mode: Full access')).toBeVisible()
    await expect(app.page.getByRole('main').locator('header')).toContainText('Full access')
    await app.button('Deny').click()

    await app.answered('Finished.')
    expect(existsSync(join(folder, '.git/HEAD'))).toBe(true)
  })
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
  await expectAccessible(app.page, '.thread-dock')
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
  await expectAccessible(app.page, 'main')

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
