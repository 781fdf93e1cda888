import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { root } from '../fixture/binaries.ts'
import { commitAll } from '../fixture/changes.ts'
import { expect, test } from '../fixture/test.ts'

/** Around the receipt, short of its neighbours. */
const MARGIN = 10
const WAIT = { yield_time_ms: 60_000 }
const FLOOR = '  return Math.floor((cents * (100 - percent)) / 100)'
const ROUND =
  '  // Half a cent rounds up, as it does on the invoice.\n+  return Math.round((cents * (100 - percent)) / 100)'

const run = (command) => (reply) => reply.exec(command, WAIT)
const fix = (reply) => reply.patch(`*** Update File: src/discount.js\n@@\n-${FLOOR}\n+${ROUND}`)
const say = (text) => (reply) => reply.say(text)

const CONTEST = 'Add VAT to the invoice'
const FIX = 'Fix the discount test: expected 905, got 904'
const PROPERTY = 'Add a property test for it too'

/** What the scripted model does for each task, and in each attempt of the contest. Everything else is real. */
const tasks = {
  'Explain the release steps': [say('Run the tests, tag the commit, and push the tag.')],
  [FIX]: [
    (reply) => reply.call('read_file', { path: 'test/discount.test.js' }),
    (reply) => reply.call('read_file', { path: 'src/discount.js' }),
    run('grep -rn discounted src'),
    run('npm test'),
    fix,
    run('npm test'),
    say(
      '10% off 1005 cents is 904.5, and `Math.floor` in `src/discount.js:7` dropped the half cent. It now rounds to the nearest cent, and all four tests pass.',
    ),
  ],
  [PROPERTY]: [
    (reply) =>
      reply.exec('npm install --save-dev fast-check', {
        sandbox_permissions: 'require_escalated',
        justification: 'The package has to be downloaded.',
      }),
  ],
}
const vat = (rounding) => (reply) =>
  reply.patch(`*** Add File: src/vat.js\n+export const vat = (cents) => Math.${rounding}((cents * 19) / 100)`)
const testVat = (test) => (reply) =>
  reply.patch(
    [
      '*** Add File: test/vat.test.js',
      "+import assert from 'node:assert/strict'",
      "+import { test } from 'node:test'",
      "+import { vat } from '../src/vat.js'",
      '+',
      `+${test}('VAT rounds to the nearest cent', () => assert.deepEqual([vat(1050), vat(1001)], [200, 190]))`,
    ].join('\n'),
  )
const attempts = [
  [vat('floor'), testVat('test'), say('I added vat() with a test. It rounds down to whole cents.')],
  [vat('round'), testVat('test'), say('I added vat() with a test. It rounds to the nearest cent.')],
  [vat('ceil'), testVat('test.skip'), say('I added vat() with a test. The suite is green.')],
]

function scripted() {
  const threads = new Map()
  let started = 0
  return (reply, { prompt, body }) => {
    const key = `${body.prompt_cache_key} ${prompt}`
    if (!threads.has(key)) threads.set(key, [...(prompt === CONTEST ? attempts[started++] : tasks[prompt])])
    const inputTokens = Math.round(JSON.stringify(body).length / 4)
    reply.usage = { inputTokens, cachedInputTokens: 0, outputTokens: 60 }
    threads.get(key).shift()(reply)
  }
}

test('the README’s screenshots are taken from the running app', async ({ app }) => {
  const model = await app.model(scripted())
  const folder = app.folder('shop')
  for (const part of ['src', 'test', 'package.json', 'README.md'])
    cpSync(join(root, 'resources/sample', part), join(folder, part), { recursive: true })
  // The attempts start from a green suite. The bug comes after them.
  const source = join(folder, 'src/discount.js')
  const faulty = readFileSync(source, 'utf8')
  writeFileSync(source, faulty.replace('Math.floor', 'Math.round'))
  const git = commitAll(app, folder)
  app.folder('.', { '.bash_profile': `PATH="${app.env.PATH}"\nPS1='\\W $ '\n`, '.bashrc': "PS1='\\W $ '\n" })
  app.folder('.warrant', {
    'config.toml': `model = "scripted"\nmodel_provider = "local"\n[model_providers.local]\nbase_url = "${model.url}"\n[model_prices.scripted]\ninput = 2\noutput = 10\n`,
  })
  await app.start()
  await app.openFolder(folder)
  const { page } = app

  async function shoot(name, colorScheme) {
    await page.emulateMedia({ colorScheme })
    await expect(page.locator('html')).toHaveAttribute('data-theme', colorScheme)
    await page.mouse.move(0, 0)
    // The scratch home stands for the reader's own.
    await page.evaluate((home) => {
      const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)
      while (texts.nextNode()) texts.currentNode.nodeValue = texts.currentNode.nodeValue.replaceAll(home, '~')
    }, app.home)
    expect(await page.locator('body').innerText()).not.toContain(app.home)
    await page.screenshot({ path: join(root, 'docs/images', name) })
  }

  await app.send('Explain the release steps')
  await app.answered('push the tag')
  await app.newThread()
  await page.getByRole('button', { name: /^Works in:/ }).click()
  await page.getByRole('radio', { name: /^Best of N/ }).check()
  await app.composer.fill(CONTEST)
  await app.composer.press('Enter')
  await expect(page.getByText('best evidence')).toBeVisible({ timeout: 90_000 })
  await page.setViewportSize({ width: 1200, height: 600 })
  await shoot('attempts.png', 'light')
  await page.setViewportSize({ width: 1440, height: 880 })

  writeFileSync(source, faulty)
  git('commit', '-qam', 'Round down')
  await app.newThread()
  await app.send(FIX)
  await expect(app.rows('Receipt')).toContainText('Verified', { timeout: 90_000 })
  await app.button('Inspect').click()
  await app.button('Comment on line 7').click()
  await page.getByRole('textbox', { name: 'Comment' }).fill('Does this hold for refunds too?')
  await app.button('Add comment').click()
  await app.shortcut('terminal/new')
  await expect(app.terminal).toContainText('shop $')
  await page.keyboard.type('git status --short\n')
  await expect(app.terminal).toContainText('M src/discount.js')
  await app.shortcut('composer/focus', 'inTerminal')
  await shoot('window.png', 'dark')

  await app.button('Remove').click()
  await app.button('Inspect').click()
  await app.button('Terminal').click()
  await app.send(PROPERTY)
  await expect(app.button('Allow once')).toBeEnabled()
  await shoot('approval.png', 'light')
})

test.describe(() => {
  test.use({ deviceScaleFactor: 2, colorScheme: 'dark' })

  test('the README’s receipt is the sample project’s', async ({ app }) => {
    await app.start()
    const { page } = app
    await page.getByRole('button', { name: 'Try the sample project' }).click()
    await expect(app.composer).toHaveValue(/discount/)
    await app.composer.press('Enter')
    // Installing the hook would add a line that has nothing to do with the proof.
    await app.button('Deny…').click({ timeout: 90_000 })
    await app.button('Deny').click()
    await expect(app.rows('Receipt')).toContainText(/^Verified/, { timeout: 90_000 })
    await page.mouse.move(0, 0)
    const { x, y, width, height } = await app.rows('Receipt').boundingBox()
    const clip = { x: x - MARGIN, y: y - MARGIN, width: width + 2 * MARGIN, height: height + 2 * MARGIN }
    await page.screenshot({ path: join(root, 'docs/images/receipt.png'), clip })
  })
})
