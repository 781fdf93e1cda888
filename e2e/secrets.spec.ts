import { expectAccessible } from './fixture/accessible.ts'
import { exec, expect, say, test } from './fixture/test.ts'

const KEY = 'dummy-value-4242-abcdefgh'

test('the timeline says that a value was hidden, and its file can be revealed and hidden again', async ({ app }) => {
  const read = exec('cat .env')
  const files = { '.env': `PORT=3000\nPAYMENT_KEY=${KEY}\n` }
  const { model } = await app.startInProject([read, say('It is set.'), read, say('I see it.'), say('Gone.')], { files })
  const sent = () => JSON.stringify(model.requests.at(-1).body)
  await app.send('Is the key set?')
  await app.answered('It is set.')
  expect(sent()).not.toContain(KEY)

  await app.button('Reveal .env', app.rows('Hidden values')).click()
  await expect(app.page.getByRole('dialog')).toContainText('PAYMENT_KEY')
  await expectAccessible(app.page)
  await app.button('Reveal').click()
  await expect(app.rows('Hidden values')).toContainText('Hide again')
  await app.send('Look again')
  await app.answered('I see it.')
  expect(sent()).toContain(KEY)

  const secrets = await app.settings('Secrets')
  await app.button('Hide again: .env', secrets).click()
  await expect(app.button('Reveal .env', secrets)).toBeVisible()
  await app.button('Done').click()
  await app.send('And now?')
  await app.answered('Gone.')
  expect(sent()).not.toContain(KEY)
})
