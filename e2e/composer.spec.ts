import { expectAccessible, expectAccessiblePopup } from './fixture/accessible.ts'
import { exec, expect, held, say, test } from './fixture/test.ts'

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
)

/** Pastes or drops, and tells whether the page kept the browser from acting on it. */
const hand = (target, type, { text, file, bytes = 5 }) =>
  target.evaluate(
    (element, given) => {
      const data = new DataTransfer()
      if (given.text) data.setData('text/plain', given.text)
      if (given.file) data.items.add(new File(['x'.repeat(given.bytes)], given.file))
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data }
      return !element.dispatchEvent(
        given.type === 'paste' ? new ClipboardEvent('paste', init) : new DragEvent('drop', init),
      )
    },
    { type, text, file, bytes },
  )

async function enter(app, text, key) {
  await app.composer.fill(text)
  await app.composer.press(key)
  await expect(app.waiting.last()).toContainText(text)
  await expect(app.composer).toHaveValue('')
}

test('@ finds files, / lists commands and skills, and the up arrow recalls without losing the draft', async ({
  app,
}) => {
  const { model } = await app.startInProject([say('One.'), say('Two.'), say('Three.')], {
    files: {
      'src/pricing/discount.ts': '',
      'docs/release notes.md': '',
      '.agents/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies imports\n---\nSort them.\n',
    },
  })
  const { composer, page } = app
  const { keyboard } = page
  const option = page.getByRole('listbox').getByRole('option', { selected: true })

  await keyboard.type('/ti')
  await expect(option).toContainText('Tidies imports')
  await expect(composer).toHaveAttribute('aria-activedescendant', await option.getAttribute('id'))
  await expectAccessible(page)
  await keyboard.press('Enter')
  await expect(composer).toHaveValue('Use the skill "tidy". ')
  // Enter follows the last letter at once, and still takes the best match for all the letters.
  await keyboard.type('@prdisc\n')
  await expect(composer).toHaveValue('Use the skill "tidy". @src/pricing/discount.ts ')
  await keyboard.type('@')
  await expect(option).toBeVisible()
  await app.composeAndConfirm('rel')
  await expect(option).toContainText('release notes.md')
  await keyboard.press('Tab')
  // The pick waits for the list of these letters, and typing on would cancel it.
  await expect(composer).toHaveValue(/notes\.md" $/)
  await app.composeAndConfirm('確認')
  const first = 'Use the skill "tidy". @src/pricing/discount.ts @"docs/release notes.md" 確認'
  await expect(composer).toHaveValue(first)
  await keyboard.press('Enter')
  await app.answered('One.')
  await keyboard.type('/etc/hosts is odd\n')
  await app.answered('Two.')
  expect(model.requests.map(({ prompt }) => prompt)).toEqual([first, '/etc/hosts is odd'])

  await keyboard.type('Half a thought')
  for (const [key, shown] of [
    ['ArrowUp', 'Half a thought'],
    ['ArrowUp', '/etc/hosts is odd'],
    ['ArrowUp', first],
    ['ArrowDown', '/etc/hosts is odd'],
    ['ArrowDown', 'Half a thought'],
    ['ArrowUp', 'Half a thought'],
    ['ArrowUp', '/etc/hosts is odd'],
  ]) {
    await keyboard.press(key)
    await expect(composer).toHaveValue(shown)
  }
  await keyboard.type(' again\n')
  await app.answered('Three.')
  await expect(composer).toHaveValue('Half a thought')

  await composer.fill('/plan')
  await keyboard.press('Enter')
  await expect(app.button('Plan')).toHaveAttribute('aria-pressed', 'true')
  await expect(composer).toHaveValue('')
  await expect(composer).toHaveAttribute('placeholder', /Nothing changes until you approve/)
  await app.button('Plan').click()
  await expect(app.button('Plan')).toHaveAttribute('aria-pressed', 'false')
})

test('files are pasted, dropped and picked, and they, the drafts and the threads outlast quitting', async ({ app }) => {
  const { model } = await app.startInProject([])
  const attached = () => app.page.locator('.composer').getByRole('group', { name: 'Attachments' })
  await app.send('Wait a while', exec('echo $((6 * 7)); sleep 600'))
  await expect(app.rows('Command')).toContainText(/running.*42/s)
  await app.composer.fill('an unsent thought')
  await app.newThread()

  await test.step('what is long or a file becomes an attachment, up to a limit', async () => {
    await app.composer.fill('Why does this fail?')
    expect(await hand(app.composer, 'paste', { text: 'short' })).toBe(false)
    expect(await hand(app.composer, 'paste', { text: 'a line of the log\n'.repeat(1000) })).toBe(true)
    expect(await hand(app.sidebar, 'drop', { text: 'https://example.org/' })).toBe(true)
    expect(await hand(app.sidebar, 'drop', { file: 'mistake.csv' })).toBe(true)
    const [chooser] = await Promise.all([app.page.waitForEvent('filechooser'), app.button('Attach files').click()])
    await chooser.setFiles({ name: 'screen.png', mimeType: 'image/png', buffer: PNG })
    await hand(app.composer, 'paste', { file: 'dump.bin', bytes: 20 * 1024 * 1024 + 1 })
    await expect(app.page.getByRole('alert')).toContainText(/dump\.bin was not attached.*20 MB/)
    await app.button('Remove mistake.csv').click()
    await expect(attached()).toHaveText(/^pasted\.txt 18 KBscreen\.png [\d,]+ bytes$/)
    await expectAccessible(app.page, '.composer')
    await attached()
      .getByRole('button', { name: /^screen/ })
      .click()
    await expectAccessiblePopup(app.page, 'Close')
    await app.button('Close').click()
  })

  await app.close()
  await app.start()

  await test.step('the draft is sent with its files, and another waits in the queue', async () => {
    const answer = held(say('Seen.'))
    app.script.push(answer.step, say('Read.'))
    await expect(app.composer).toHaveValue('Why does this fail?')
    await attached()
      .getByRole('button', { name: /^pasted/ })
      .click()
    await expect(app.field('Content')).toHaveValue(/^a line of the log\n/)
    await app.button('Close').click()
    await app.button('Send').click()
    await expect(app.button('Stop')).toBeVisible()
    await expect(attached()).toBeHidden()

    await app.composer.fill('And this')
    await hand(app.composer, 'drop', { file: 'later.csv' })
    await app.composer.press('Alt+Enter')
    await expect(app.waiting).toContainText(/And this.*later\.csv/)
    answer.release()
    await app.answered('Read.')
    const [, first, second] = model.requests
    expect(JSON.stringify(first.body)).toContain(PNG.toString('base64'))
    expect(first.text).toContain('pasted.txt')
    expect(first.text).not.toMatch(/a line of the log|mistake/)
    expect(second.text).toContain('later.csv')
  })

  await test.step('the thread that was running is interrupted, and has its draft', async () => {
    await app.button('Wait a while, interrupted').click()
    await expect(app.composer).toHaveValue('an unsent thought')
    await expect(app.rows('Warrant ended during this turn')).toBeVisible()
    await expect(app.rows('Command')).toContainText('interrupted')
  })
})

test('messages that are sent during a turn wait, and can be changed until they go', async ({ app }) => {
  const { model } = await app.startInProject([])
  const lastPrompts = () => model.requests.slice(-3).map(({ prompt }) => prompt)

  await test.step('one steers the running turn, and a queued one is edited before the next', async () => {
    const first = held(exec('true'))
    await app.send('Fix it', first.step, say('Steered.'), say('Documented.'))
    await first.asked
    await enter(app, 'Use tabs', 'Enter')
    await enter(app, 'Then the dogs', 'Enter')
    await enter(app, 'Never mind', 'Alt+Enter')
    await expect(app.waiting).toContainText(['Next step', 'Next step', 'Next turn'])
    await expectAccessible(app.page, '.thread-dock')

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
    expect(lastPrompts()).toEqual(['Fix it', 'Use tabs', 'Then the docs'])
    await expect(app.rows('Turn usage')).toHaveCount(2)
    await expect(app.waiting).toHaveCount(0)
  })

  await test.step('an edit outlasts a message that went meanwhile, and after Stop the queue waits', async () => {
    const [first, endless] = [held(exec('true')), held(say('Too late.'))]
    await app.send('Indent it', first.step, endless.step, say('Spaces it is.'))
    await first.asked
    await enter(app, 'Use tabs', 'Enter')
    await app.button('Edit').click()
    await app.page.keyboard.type(', no, spaces')

    first.release()
    await expect(app.waiting).toContainText('The original has already gone.')
    await expect(app.field('Waiting message')).toBeFocused()
    await endless.asked
    await app.page.reload()
    await expect(app.field('Waiting message')).toHaveValue('Use tabs, no, spaces')
    await app.button('Send as a new message').click()
    await expect(app.waiting).toHaveText(['Next stepUse tabs, no, spaces'])

    await app.button('Stop').click()
    await app.button('Send now').click()
    await app.answered('Spaces it is.')
    expect(lastPrompts()).toEqual(['Indent it', 'Use tabs', 'Use tabs, no, spaces'])
  })

  await test.step('a queued /plan waits for the turn, and plan mode asks before it ends a command', async () => {
    const answer = held(say('It is up.'))
    await app.send('Start the server', exec('sleep 600', { yield_time_ms: 1 }), answer.step, say('Planning.'))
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
})
