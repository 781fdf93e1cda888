import { expect, say, test } from './fixture/test.ts'

/** A script's step that waits to be released. */
function held(step) {
  const [asked, released] = [Promise.withResolvers(), Promise.withResolvers()]
  async function hold(reply) {
    asked.resolve()
    await released.promise
    step(reply)
  }
  return { step: hold, asked: asked.promise, release: released.resolve }
}

async function enter(app, text, key) {
  await app.composer.fill(text)
  await app.composer.press(key)
  await expect(app.waiting.last()).toContainText(text)
  await expect(app.composer).toHaveValue('')
}

test('a message steers the running turn, and a queued one is edited before the next', async ({ app }) => {
  const first = held((reply) => reply.exec('true'))
  const { model } = await app.startInProject([first.step, say('Steered.'), say('Documented.')])
  await app.send('Fix it')
  await first.asked
  await enter(app, 'Use tabs', 'Enter')
  await enter(app, 'Then the dogs', 'Enter')
  await enter(app, 'Never mind', 'Alt+Enter')
  await expect(app.waiting).toContainText(['Next step', 'Next step', 'Next turn'])

  await app.button('Remove', app.waiting.last()).click()
  await expect(app.waiting).toHaveCount(2)
  await app.button('Next step', app.waiting.last()).click()
  await expect(app.waiting.last()).toContainText('Next turn')
  await app.button('Edit', app.waiting.last()).click()
  await app.field('Waiting message').fill('Then the docs')
  await app.page.keyboard.press('Enter')
  await expect(app.waiting).toHaveText(['Next stepUse tabs', 'Next turnThen the docs'])

  first.release()
  await app.answered('Documented.')
  expect(model.requests.map(({ prompt }) => prompt)).toEqual(['Fix it', 'Use tabs', 'Then the docs'])
  await expect(app.rows('Turn usage')).toHaveCount(2)
  await expect(app.waiting).toHaveCount(0)
})

test('an edit outlasts a message that went meanwhile, and after Stop the queue waits to be sent', async ({ app }) => {
  const first = held((reply) => reply.exec('true'))
  const { model } = await app.startInProject([first.step, (reply) => reply.closed, say('Spaces it is.')])
  await app.send('Fix it')
  await first.asked
  await enter(app, 'Use tabs', 'Enter')
  await app.button('Edit').click()
  await app.page.keyboard.type(', no, spaces')

  first.release()
  await expect(app.waiting).toContainText('The original has already gone.')
  await expect(app.field('Waiting message')).toBeFocused()
  await expect.poll(() => model.requests.length).toBe(2)
  await app.page.reload()
  await expect(app.field('Waiting message')).toHaveValue('Use tabs, no, spaces')
  await app.button('Send as a new message').click()
  await expect(app.waiting).toHaveText(['Next stepUse tabs, no, spaces'])

  await app.button('Stop').click()
  await app.button('Send now').click()
  await app.answered('Spaces it is.')
  expect(model.requests.map(({ prompt }) => prompt)).toEqual(['Fix it', 'Use tabs', 'Use tabs, no, spaces'])
})

test('a queued /plan waits for the turn, and plan mode asks before it ends a command', async ({ app }) => {
  const answer = held(say('It is up.'))
  await app.startInProject([(reply) => reply.exec('sleep 600', { yield_time_ms: 1 }), answer.step, say('Planning.')])
  await app.send('Start the server')
  await answer.asked
  for (const text of ['/plan A second thought', '/plan The next step']) {
    await app.composer.fill(text)
    await app.composer.press('Alt+Enter')
    await expect(app.composer).toHaveValue('')
  }
  await app.button('Remove').first().click()
  await app.button('Put in the composer').click()
  await expect(app.composer).toHaveValue('A second thought')

  const question = app.page.getByRole('dialog', { name: 'End 1 running command?' })
  await app.button('Plan').click()
  await expect(question).toContainText('sleep 600')
  await app.button('Cancel').click()
  answer.release()
  await expect(app.timeline).toContainText('Plan mode would end a command that is still running')
  await expect(app.button('Plan')).toHaveAttribute('aria-pressed', 'false')
  await app.button('Send now').click()
  await app.button('End it and switch').click()
  await app.answered('Planning.')
  await expect(app.button('Plan')).toHaveAttribute('aria-pressed', 'true')
})
