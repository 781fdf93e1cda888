import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { startChatGpt } from '../test/chatgpt-server.ts'
import { closePopup, expectAccessible, expectAccessiblePopup } from './fixture/accessible.ts'
import { expect, onDesktop, say, test } from './fixture/test.ts'

test('a newcomer connects a model, makes a folder and sends a message, and each mistake is named', async ({ app }) => {
  const model = await app.model([say('Hello from the model.')], { key: 'right-key' })
  const gone = await app.site('')
  gone.close()
  await app.start()
  const { page } = app
  const problem = page.getByRole('alert')
  const folder = join(app.home, 'fresh')

  await test.step('the model is connected', async () => {
    await app.button('Connect').click()
    await expect(problem).toContainText('OPENAI_API_KEY')
    await expectAccessible(page)

    await app.field('API key').fill('meant-for-openai')
    await app.field('Provider').selectOption('Other, by URL')
    await expect(app.field('API key')).toHaveValue('')
    await expect(problem).toBeHidden()
    await app.field('Model').fill('test')
    await app.field('Base URL').fill(`${gone.url}/v1`)
    await app.button('Connect').click()
    await expect(problem).toContainText(gone.host)

    await app.field('Base URL').fill(model.url)
    await app.button('Connect').click()
    await expect(problem).toContainText(/key/i)

    await app.field('API key').fill('wrong-key')
    await app.button('Test connection').click()
    await expect(problem).toContainText(/key/i)
    await expect(app.field('API key')).toHaveValue('wrong-key')
    await expect(app.field('Base URL')).toHaveValue(model.url)

    await app.field('API key').fill('right-key')
    await app.button('Test connection').click()
    await expect(page.getByRole('main').getByRole('status')).toHaveText(
      'The connection works. The server lists 1 model.',
    )
    await app.button('test-model').click()
    await app.button('Connect').click()
    await expect(page.getByText('Connected to test-model.')).toBeVisible()
    expect(readFileSync(join(app.env.WARRANT_HOME, 'config.toml'), 'utf8')).not.toContain('right-key')
  })

  await test.step('a missing folder is named, and made instead', async () => {
    await app.host.chooseFolder(app.button('Open folder…'), folder)
    await expect(problem).toContainText(folder)
    if (onDesktop) {
      await app.host.chooseFolder(app.button('New folder…'), folder)
    } else {
      await expect(page.getByLabel('Path')).toHaveValue(folder)
      await app.button('Cancel').click()
      await app.button('New folder…').click()
      await expectAccessiblePopup(page, 'Up one folder')
      await page.getByLabel('Name').fill('fresh')
      await app.button('Make folder').click()
    }
    await app.button('Grant and open').click()
    await expect(app.region('fresh')).toContainText('read and write')
    expect(existsSync(folder)).toBe(true)
  })

  await test.step('the composer sends on Enter only, and keeps what it could not send', async () => {
    await expect(app.composer).toBeFocused()
    await app.page.keyboard.type('one')
    await app.page.keyboard.press('Shift+Enter')
    await app.composeAndConfirm('日本')
    await app.page.keyboard.insertText('語')
    await app.page.keyboard.press('Enter')
    await app.answered('Hello from the model.')
    expect(model.requests).toMatchObject([{ api: 'chat', prompt: 'one\n日本語' }])

    rmSync(folder, { recursive: true })
    await app.composer.fill('Still here')
    await app.composer.press('Enter')
    await expect(app.page.getByRole('alert')).toContainText(folder)
    await app.page.reload()
    await expect(app.composer).toHaveValue('Still here')
  })
})

test('a local server and the sample take one click each, and the grant dialog says what is granted', async ({
  app,
}) => {
  const repository = app.folder('cafe', { 'web/index.html': '' })
  execFileSync('git', ['init', '--quiet', repository], { env: app.env })
  const ollama = await app.model([], { local: { preset: 'ollama', context: 4096 } })
  app.env.WARRANT_LOCAL_SERVERS = ollama.url
  await app.start()

  await test.step('the server is found, and its small window is pointed out', async () => {
    await app.button('Use test-model', app.region('Ollama')).click()
    await expect(app.page.getByText('Connected to test-model.')).toBeVisible()
    await expect(app.page.getByRole('main').getByRole('status')).toContainText(
      /4,096 tokens is too small.*OLLAMA_CONTEXT_LENGTH/,
    )
    await expectAccessible(app.page, 'main')
  })

  await test.step('a broad folder is warned of', async () => {
    await app.host.chooseFolder(app.button('Open folder…'), app.home)
    await expect(app.dialog).toContainText(/home folder/i)
    await app.button('Cancel').click()
    await expect(app.sidebar.getByRole('region')).toHaveCount(0)
  })

  await test.step('the sample says that it is scripted, and sets to work', async () => {
    await app.page.getByRole('button', { name: 'Try the sample project' }).click()
    await expect(app.composer).toHaveValue(/discount test fails/)
    await expect(app.sidebar).toContainText('scripted')
    await expect(app.page.getByText('The model here is a script.')).toBeVisible()
    await app.composer.press('Enter')
    await expect(app.rows('Agent').first()).toBeVisible()
    await app.button('Stop').click()
    await expect(app.rows('You stopped this turn')).toBeVisible()
  })

  await test.step('a folder inside a repository offers the whole of it', async () => {
    const dialog = app.page.getByRole('dialog', { name: 'Grant this folder?' })
    await app.host.chooseFolder(app.button('Open folder…'), join(repository, 'web'))
    await expect(dialog.getByRole('radio', { name: /^Auto/ })).toBeChecked()
    await expect(dialog.getByRole('listitem')).toContainText([
      'toolchains on your PATH',
      'This folder',
      'None without asking',
    ])
    await dialog.getByRole('radio', { name: 'The whole repository' }).check()
    await dialog.getByRole('radio', { name: 'Read only' }).check()
    await expect(dialog).toContainText('None of your files.')
    await expectAccessiblePopup(app.page, 'Grant and open')
    await app.button('Grant and open').click()

    await expect(app.region('cafe')).toContainText('read only')
    await expect(app.button('Mode: Read only')).toBeVisible()
    await app.settings('cafe')
    await expect(app.region('Folders').getByRole('code')).toHaveText([repository])
  })
})

test('a broken configuration is mended, providers are managed, and the model changes between turns', async ({
  app,
}) => {
  const keyed = await app.model([say('It is teal.')], { key: 'right-key' })
  const other = await app.model([say('Still teal.')], { api: 'anthropic' })
  const local = await app.model([], { local: { preset: 'llamacpp', context: 65_536 } })
  app.folder('.warrant', { 'config.toml': 'model = "m\n' })
  const chatGpt = await startChatGpt([(reply) => reply.fail({ code: 'subscription_sharing_usage_limit_exceeded' })])
  Object.assign(app.env, chatGpt.env)
  await app.start()
  const row = (name) => app.region('Providers').getByRole('listitem', { name, exact: true })

  await test.step('a malformed file is named, and read again', async () => {
    const banner = app.region('The configuration cannot be used')
    await expect(banner).toContainText('config.toml')
    app.configure(
      keyed.url,
      `env_key = "SHOP_MODEL_KEY"
      [model_providers.other]\nbase_url = "${other.url}"\nwire_api = "anthropic"
      [model_prices.claude-opus-5-6]\ninput = 1000\noutput = 1000\n`,
    )
    await app.button('Check again', banner).click()
    await expect(banner).toBeHidden()
  })

  await test.step('without its key a message is refused and kept, until the key is typed', async () => {
    await app.openFolder(app.folder('shop'))
    await app.composer.fill('Keep this text')
    await app.composer.press('Enter')
    await expect(app.page.getByRole('alert')).toContainText('SHOP_MODEL_KEY')
    await expect(app.composer).toHaveValue('Keep this text')
    expect(keyed.requests).toEqual([])

    await app.settings('Models')
    await expect(row('test')).toContainText('key missing')
    await app.button('Test connection', row('test')).click()
    await expect(row('test').getByRole('alert')).toContainText('SHOP_MODEL_KEY')
    await app.button('Edit…', row('test')).click()
    await app.field('API key').fill('right-key')
    await app.field('Model').fill('m')
    await app.button('Connect').click()
    await expect(row('test')).toContainText(/typed key.*The connection works/)
    await app.button('Done').click()
  })

  await test.step('the provider and the effort change, and an unknown price shows as unknown', async () => {
    await app.send('Pick a colour')
    await app.answered('It is teal.')
    await expect(app.rows('Turn usage')).toHaveText(/^m · .* · 100 in, 10 out · 0% cached · cost unknown$/)
    await expect(app.meter).toHaveText('110 tokens · cost unknown')

    await app.button('Model: m').click()
    await app.field('Provider').selectOption('other')
    await expect(app.button('test-model')).toBeVisible()
    await expectAccessiblePopup(app.page, 'Provider')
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
    expect([...keyed.refusals, ...other.refusals]).toEqual([])
  })

  await test.step('a provider is added, made the default and removed', async () => {
    await app.settings('Models')
    await app.button('Add provider…').click()
    await app.field('Provider').selectOption('llama.cpp')
    await app.field('Base URL').fill(local.url)
    await expectAccessible(app.page, '[role=tabpanel]')
    await app.button('Connect').click()
    await expect(row('llama.cpp')).toBeVisible()
    await expect(app.region('Default model')).toContainText('m from test')
    await app.button('Edit…', row('llama.cpp')).click()
    await app.page.getByRole('checkbox', { name: /the default, in place of m$/ }).check()
    await app.field('Model').fill('test-model')
    await app.button('Connect').click()
    await expect(app.region('Default model')).toContainText(/test-model.*llama\.cpp/)

    await app.button('Change…').click()
    await app.field('Provider').selectOption('test')
    await app.field('Model').fill('unlisted')
    await app.button('Use').click()
    await expect(app.region('Default model')).toContainText(/unlisted.*from test/)
    await closePopup(app.page)

    await app.button('Remove…', row('llama.cpp')).click()
    await app.button('Remove').click()
    await expect(row('llama.cpp')).toBeHidden()
    await expect(app.region('Providers').getByRole('listitem')).toHaveCount(2)
  })

  await test.step('a ChatGPT plan is signed in to, and its usage limit pauses a turn', async () => {
    const page = await app.host.openedBy(app.button('Continue with ChatGPT'))
    if (onDesktop) await fetch(page)
    await app.button('Got it').click()
    await expect(app.region('ChatGPT plan')).toContainText('Signed in as ada@example.com')
    await app.button('Done').click()
    await app.button('Model: unlisted').click()
    await app.field('Provider').selectOption('ChatGPT plan')
    await app.button('5.5').click()
    await closePopup(app.page)
    await expect(app.button('Model: 5.5')).toBeVisible()
    await app.send('On the plan')
    await app.button('Manage usage', app.rows('The turn is paused')).waitFor()
    await app.button('Continue').click()
    await app.answered('Done.')
    await expect(app.button('Using ChatGPT plan')).toBeVisible()
    chatGpt.close()
  })
})
