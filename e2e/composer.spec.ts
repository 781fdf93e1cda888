import { expect, say, test } from './fixture/test.ts'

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

test('files are pasted, dropped and picked, outlast quitting with their draft, and wait in the queue', async ({
  app,
}) => {
  const released = Promise.withResolvers()
  const { model } = await app.startInProject([(reply) => released.promise.then(() => reply.say('Seen.')), say('Read.')])
  const attached = () => app.page.locator('.composer').getByRole('group', { name: 'Attachments' })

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

  await app.host.quit()
  await app.start()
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
  released.resolve()
  await app.answered('Read.')
  expect(JSON.stringify(model.requests[0].body)).toContain(PNG.toString('base64'))
  expect(model.requests[0].text).toContain('pasted.txt')
  expect(model.requests[0].text).not.toMatch(/a line of the log|mistake/)
  expect(model.requests[1].text).toContain('later.csv')
})

test('notes are read, corrected and deleted, and a turn shows its tokens, cache hits and price', async ({ app }) => {
  const { model } = await app.startInProject(
    [
      (reply) => reply.call('remember', { scope: 'project', text: 'Use npm.' }),
      (reply) => {
        reply.usage = { inputTokens: 900, cachedInputTokens: 800, outputTokens: 10 }
        reply.say('Noted.')
      },
      say('Fine.'),
    ],
    { more: '[model_prices.m]\ninput = 1000\ncached_input = 100\noutput = 1000\n' },
  )
  await app.send('Remember the package manager')
  await expect(app.approval).toContainText('Keep this note for the whole project?')
  await app.button('Keep it').click()
  await app.answered('Noted.')
  await expect(app.rows('Turn usage')).toContainText('1K in, 20 out · 80% cached · $0.30')

  await app.inspect('Notes')
  const [thread, project] = [app.region('This thread'), app.region('The whole project')]
  await app.button('Edit', project).click()
  await app.page.getByRole('textbox', { name: 'Note' }).fill('Use pnpm.')
  await app.page.keyboard.press('Enter')
  await expect(project.getByRole('listitem')).toHaveText(['Use pnpm.'])
  await app.button('Add a note', thread).click()
  await app.composeAndConfirm('税込み')
  await expect(app.page.getByRole('textbox', { name: 'Note' })).toHaveValue('税込み')
  await app.button('Save').click()
  await app.button('Delete', thread).click()
  await expect(thread.getByRole('listitem')).toHaveCount(0)
  await app.button('Put back').click()
  await expect(thread.getByRole('listitem')).toHaveText(['税込み'])

  await app.send('Go on')
  await app.answered('Fine.')
  for (const note of ['Use pnpm.', '税込み']) expect(model.requests.at(-1).text).toContain(note)
  await app.meter.click()
  await expect(app.page.getByRole('definition')).toHaveText(['1,100', '800 (73%)', '30', '$0.41'])
})
