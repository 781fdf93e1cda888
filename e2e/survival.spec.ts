import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { closePopup, expectAccessiblePopup } from './fixture/accessible.ts'
import { exec, expect, held, say, test } from './fixture/test.ts'

const limited = (seconds) => (reply) =>
  reply.httpError(429, { message: 'Slow down.', code: 'rate_limit_exceeded' }, { 'retry-after': String(seconds) })

test('a turn goes on after kill -9, a rate limit and a failed compaction', async ({ app }) => {
  const { model, folder } = await app.startInProject([], { more: 'stream_max_retries = 1\n' })

  await test.step('after kill -9 the thread is whole, and Continue runs no command twice', async () => {
    await app.send(
      'Wait a while',
      exec('echo ran >> runs; echo $((6 * 7)); sleep 600'),
      say('Picked up again.'),
      say('Documented.'),
    )
    await expect(app.rows('Command')).toContainText(/running.*42/s)
    await app.composer.fill('Then the docs')
    await app.button('Queue').click()
    await expect(app.waiting).toHaveCount(1)

    await app.host.crash()
    await app.start()

    await app.button('Wait a while, interrupted').click()
    await expect(app.rows('Warrant ended during this turn')).toBeVisible()
    await expect(app.rows('Command')).toContainText('interrupted')
    await expect(app.waiting).toContainText('Then the docs')
    await app.button('Continue').click()
    await app.answered('Documented.')
    await expect(app.rows('You')).toHaveText(['Wait a while', 'Then the docs'])
    expect(model.requests.at(-1).outputs).toEqual([expect.stringMatching(/outcome unknown/i)])
    expect(readFileSync(join(folder, 'runs'), 'utf8')).toBe('ran\n')
    expect(model.refusals).toEqual([])
  })

  await test.step('a retry counts down, and a turn that fails names the cause and is retried', async () => {
    await app.newThread()
    await app.send('Try it', exec('echo $((6 * 7))'), limited(0), limited(0), limited(600), say('Back again.'))
    await expect(app.rows('The turn failed')).toContainText('Slow down.')
    await expect(app.rows('Retry')).toHaveText(/^Retried · .*Slow down/)
    await expect(app.button('Try it, failed')).toBeVisible()

    await app.button('Retry').click()
    await expect(app.rows('Retry').nth(1)).toHaveText(/^Retrying in \d+ s.*attempt 1 of 1.*Slow down/)
    const secondsLeft = async () => Number(/\d+/.exec(await app.page.getByRole('timer').innerText()))
    await expect.poll(secondsLeft, { intervals: [100] }).toBeLessThan(await secondsLeft())
    await app.button('Stop').click()
    await expect(app.rows('Retry').nth(1)).toContainText('Not retried')

    await app.button('Continue').click()
    await app.answered('Back again.')
    await expect(app.button('Continue')).toBeHidden()
    expect(model.requests.at(-1).outputs).toEqual([expect.stringContaining('42')])
  })

  await test.step('/compact shows its summary, and one that failed is retried', async () => {
    const summary = held(say('A colour was **picked**.'))
    app.script.push(say(' '), summary.step)
    await app.composer.fill('/')
    await expect(app.page.getByRole('option', { name: /^\/compact/ })).toBeVisible()
    await app.composer.press('Tab')
    await app.composer.press('Enter')
    await expect(app.rows('The turn failed').last()).toContainText('empty summary')
    await expect(app.composer).toHaveValue('')

    await app.button('Retry').click()
    await expect(app.rows('Compaction')).toContainText(['the history was kept', 'Compacting'])
    summary.release()
    await app.button('History compacted').click()
    await expect(app.rows('Compaction').getByRole('strong')).toHaveText('picked')
    await expect(app.rows('Agent')).toHaveText(['Back again.'])
  })
})

test('the spending limit and the repeat guard each pause a turn, and Continue goes on', async ({ app }) => {
  const misfit = (reply) => reply.patch('*** Delete File: missing.txt')
  const { model } = await app.startInProject([...Array(7).fill(misfit), say('A summary.'), say('Found the cause.')], {
    more: '[model_prices.m]\ninput = 1000\noutput = 1000\n',
  })
  const popup = app.page.getByRole('dialog', { name: 'Usage' })
  await app.meter.click()
  await app.field('Spending limit').fill('plenty')
  await app.button('Set').click()
  await expect(popup.getByRole('alert')).toContainText('amount of dollars')
  await app.field('Spending limit').fill('0.20')
  await app.button('Set').click()
  await expectAccessiblePopup(app.page, 'pauses once the thread has cost $0.20')
  await closePopup(app.page)

  await app.send('Make it pass')
  await expect(app.rows('The turn is paused')).toContainText('has cost $0.22 and reached its spending limit')
  expect(model.requests).toHaveLength(2)
  await app.meter.click()
  await expect(popup.getByRole('definition')).toHaveText(['200', '0 (0%)', '20', '$0.22'])
  await app.button('Clear').click()
  await expect(app.button('Clear')).toBeHidden()
  await app.page.keyboard.press('Escape')

  await app.button('Continue').click()
  await expect(app.rows('The turn is paused').nth(1)).toContainText('same failing call 5 times')
  await app.meter.click()
  await app.button('Compact now').click()
  await expect(app.rows('The work before this is unfinished')).toBeVisible()
  await app.button('Continue').click()
  await app.answered('Found the cause.')
  await expect(app.meter).toContainText('$0.99')
})
