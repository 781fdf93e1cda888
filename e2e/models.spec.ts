import { openSection } from './fixture/settings.ts'
import { expect, say, test } from './fixture/test.ts'

test('a running local server is found and used with one click, and its small window is pointed out', async ({
  app,
}) => {
  const ollama = await app.model([], { local: { preset: 'ollama', context: 4096 } })
  app.env.WARRANT_LOCAL_SERVERS = ollama.url
  await app.start()
  await app.button('Use test-model', app.region('Ollama')).click()
  await expect(app.page.getByText('Connected to test-model.')).toBeVisible()
  await expect(app.page.getByRole('main').getByRole('status')).toContainText(
    /4,096 tokens is too small.*OLLAMA_CONTEXT_LENGTH/,
  )
})

test('the settings test a provider, give it a key, add another, choose the default and remove one', async ({ app }) => {
  const keyed = await app.model([], { key: 'right-key' })
  const local = await app.model([], { local: { preset: 'llamacpp', context: 65_536 } })
  app.configure(keyed.url, 'env_key = "SHOP_MODEL_KEY"\n')
  await app.start()
  await openSection(app, 'Models')
  const row = (name) => app.region('Providers').getByRole('listitem', { name })

  await expect(row('test')).toContainText('key missing')
  await app.button('Test connection', row('test')).click()
  await expect(row('test').getByRole('alert')).toContainText('SHOP_MODEL_KEY')
  await app.button('Key…').click()
  await app.field('API key').fill('right-key')
  await app.field('Model').fill('m')
  await app.button('Connect').click()
  await expect(row('test')).toContainText(/typed key.*The connection works/)

  await app.button('Add provider…').click()
  await app.field('Provider').selectOption('llama.cpp')
  await app.field('Base URL').fill(local.url)
  await app.button('Connect').click()
  await expect(row('llama.cpp')).toBeVisible()
  await expect(app.region('Default model')).toContainText('m from test')
  await app.button('Key…', row('llama.cpp')).click()
  await app.page.getByRole('checkbox', { name: /the default, in place of m$/ }).check()
  await app.field('Model').fill('test-model')
  await app.button('Connect').click()
  await expect(app.region('Default model')).toContainText(/test-model.*llama\.cpp/)

  await app.button('Change…').click()
  await app.field('Provider').selectOption('test')
  await app.field('Model').fill('unlisted')
  await app.button('Use').click()
  await expect(app.region('Default model')).toContainText(/unlisted.*from test/)
  await app.page.keyboard.press('Escape')

  await app.button('Remove…', row('llama.cpp')).click()
  await app.button('Remove').click()
  await expect(app.region('Providers').getByRole('listitem')).toHaveText([/^test/])
})

test('the provider and the effort change between turns, and an unknown price shows as unknown', async ({ app }) => {
  const other = await app.model([say('Still teal.')], { api: 'anthropic' })
  const { model } = await app.startInProject([say('It is teal.'), say('Teal again.')], {
    more: `[model_providers.other]\nbase_url = "${other.url}"\nwire_api = "anthropic"\n
      [model_prices.claude-opus-5-6]\ninput = 1000\noutput = 1000\n`,
  })
  await app.send('Pick a colour')
  await app.answered('It is teal.')
  await expect(app.rows('Turn usage')).toHaveText(/^m · .* · 100 in, 10 out · 0% cached · cost unknown$/)
  await expect(app.meter).toHaveText('110 tokens · cost unknown')

  await app.button('Model: m').click()
  await app.field('Provider').selectOption('other')
  await expect(app.button('test-model')).toBeVisible()
  await app.field('Model').fill('claude-opus-5-6')
  await app.page.keyboard.press('Enter')
  await app.field('Reasoning effort').selectOption('high')
  await expect(app.button('Model: claude-opus-5-6 · high')).toBeVisible()
  await app.page.keyboard.press('Escape')
  await app.send('Which was it?')
  await app.answered('Still teal.')
  expect(other.requests).toMatchObject([
    { api: 'anthropic', text: expect.stringContaining('It is teal.'), body: { output_config: { effort: 'high' } } },
  ])
  await expect(app.rows('Turn usage').last()).toHaveText(/^claude-opus-5-6 · .* · \$0\.11$/)
  await expect(app.meter).toContainText('at least $0.11')

  await app.button('Model: claude-opus-5-6 · high').click()
  await app.button('Use the default').click()
  await expect(app.button('Model: m')).toBeVisible()
  await app.send('Once more')
  await app.answered('Teal again.')
  expect([...model.refusals, ...other.refusals]).toEqual([])
})
