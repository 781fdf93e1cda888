import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { exec, expect, say, test } from './fixture/test.ts'

test('three threads run at once, and stopping one leaves the others running', async ({ app }) => {
  const { folder } = await app.startInProject((reply, { prompt, outputs }) => {
    if (outputs.some((output) => output.includes('exited'))) return reply.say(`${prompt} is done.`)
    reply.exec(`echo $((6 * 7)); until [ -e go ]; do sleep 0.05; done; touch ${prompt}`, { yield_time_ms: 60_000 })
  })
  await app.button('Works in: Project folder').click()
  await expect(app.page.getByRole('dialog')).toContainText(/git/i)
  await expect(app.page.getByRole('radio')).toHaveCount(1)
  await app.page.keyboard.press('Escape')

  for (const name of ['alpha', 'beta', 'gamma']) {
    await app.newThread()
    await app.send(name)
    await expect(app.rows('Command')).toContainText(/running.*42/s)
  }
  await expect(app.sidebar.getByRole('button', { name: /, running$/ })).toHaveCount(3)

  await app.shortcut('thread/archive')
  await expect(app.page.getByRole('dialog')).toContainText('It is still working, and will be stopped.')
  await app.button('Cancel').click()

  await app.composer.fill('a draft for gamma')
  await app.button('beta, running').click()
  await expect(app.composer).toHaveValue('')
  await app.button('Stop').click()
  await expect(app.rows('You stopped this turn')).toBeVisible()
  await expect(app.button('beta, stopped')).toBeVisible()
  await expect(app.sidebar.getByRole('button', { name: /, running$/ })).toHaveCount(2)

  writeFileSync(join(folder, 'go'), '')
  await expect(app.button('alpha, completed')).toBeVisible()
  await app.button('gamma, completed').click()
  await app.answered('gamma is done.')
  await expect(app.composer).toHaveValue('a draft for gamma')
  expect(['alpha', 'beta', 'gamma'].filter((name) => existsSync(join(folder, name)))).toEqual(['alpha', 'gamma'])
})

test('after quitting, every thread and draft is there and goes on', async ({ app }) => {
  const { model } = await app.startInProject([
    say('It is teal.'),
    exec('echo $((6 * 7)); sleep 600'),
    say('Picked up again.'),
    say('Still teal.'),
  ])
  await app.send('Pick a colour')
  await app.answered('It is teal.')
  await app.newThread()
  await app.send('Wait a while')
  await expect(app.rows('Command')).toContainText(/running.*42/s)
  await app.composer.fill('an unsent thought')

  await app.host.quit()
  await app.start()

  await expect(app.composer).toHaveValue('an unsent thought')
  await expect(app.rows('Warrant ended during this turn')).toBeVisible()
  await expect(app.rows('Command')).toContainText('interrupted')
  await app.button('Continue').click()
  await app.answered('Picked up again.')

  await app.button('Pick a colour, completed').click()
  await app.answered('It is teal.')
  await app.send('Which was it?')
  await app.answered('Still teal.')
  expect(model.requests.at(-1).text).toContain('It is teal.')
  expect(model.refusals).toEqual([])
})
