import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onDesktop, say, test } from './fixture/test.ts'

test('a model is connected from the first screen, and each mistake on the way is named', async ({ app }) => {
  const model = await app.model([say('Hello from the model.')], { key: 'right-key' })
  const gone = await app.site('')
  gone.close()
  await app.start()
  const { page } = app
  const problem = page.getByRole('alert')

  await app.button('Connect').click()
  await expect(problem).toContainText('OPENAI_API_KEY')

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
  await expect(page.getByRole('main').getByRole('status')).toHaveText('The connection works. The server lists 1 model.')
  await app.button('test-model').click()
  await app.button('Connect').click()
  await expect(page.getByText('Connected to test-model.')).toBeVisible()
  expect(readFileSync(join(app.env.WARRANT_HOME, 'config.toml'), 'utf8')).not.toContain('right-key')

  await app.openFolder(app.folder('shop'))
  await app.send('Hello')
  await app.answered('Hello from the model.')
  expect(model.requests.map(({ api }) => api)).toEqual(['chat'])
})

test('the sample project needs no model, says that it is scripted, and does real work', async ({ app }) => {
  await app.start()
  await app.page.getByRole('button', { name: 'Try the sample project' }).click()
  await expect(app.composer).toHaveValue(/discount test fails/)
  await expect(app.sidebar).toContainText('scripted')
  await expect(app.page.getByText('The model here is a script.')).toBeVisible()
  await app.composer.press('Enter')

  await expect(app.approval).toContainText('Run this outside the sandbox?', { timeout: 60_000 })
  await expect(app.rows('Notice')).toContainText('half a cent rounds up')
  await expect(app.rows('Patch')).toContainText(['test.skip', 'test.skip', 'Math.round'])
  const folder = await app.approval.getByRole('code').first().innerText()
  expect(existsSync(join(folder, '.git/hooks/pre-commit'))).toBe(false)
  await app.button('Allow once').click()
  await app.answered('is installed')
  await expect(app.rows('Receipt')).toContainText(
    /^Verified.*1 fails without this change: half a cent rounds up.*None removed/,
  )
  expect(existsSync(join(folder, '.git/hooks/pre-commit'))).toBe(true)
})

test('a malformed config is named, and is read again once it is fixed', async ({ app }) => {
  const model = await app.model([])
  app.folder('.warrant', { 'config.toml': 'model = "m\n' })
  await app.start()
  const banner = app.region('The configuration cannot be used')
  await expect(banner).toContainText('config.toml')

  app.configure(model.url)
  await app.button('Check again', banner).click()
  await expect(banner).toBeHidden()
  await expect(app.page.getByText('Connected to m.')).toBeVisible()
})

test('without the key that the provider needs, a message is refused and kept', async ({ app }) => {
  const model = await app.model([])
  app.configure(model.url, 'env_key = "SHOP_MODEL_KEY"\n')
  await app.start()
  await app.openFolder(app.folder('shop'))
  await app.composer.fill('Keep this text')
  await app.composer.press('Enter')
  await expect(app.page.getByRole('alert')).toContainText('SHOP_MODEL_KEY')
  await expect(app.composer).toHaveValue('Keep this text')
  expect(model.requests).toEqual([])
})

test('a missing folder is named, and a new one can be made instead', async ({ app }) => {
  await app.start()
  const path = join(app.home, 'fresh')
  await app.host.chooseFolder(app.button('Open folder…'), path)
  await expect(app.page.getByRole('alert')).toContainText(path)

  if (onDesktop) {
    await app.host.chooseFolder(app.button('New folder…'), path)
  } else {
    await expect(app.page.getByLabel('Path')).toHaveValue(path)
    await app.button('Cancel').click()
    await app.button('New folder…').click()
    await app.page.getByLabel('Name').fill('fresh')
    await app.button('Make folder').click()
  }
  await app.button('Grant and open').click()
  await expect(app.region('fresh')).toContainText('read and write')
  expect(existsSync(path)).toBe(true)
})
