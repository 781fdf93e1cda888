import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { chooseScope, commitAll, manyFiles, openChanges } from './fixture/changes.ts'
import { escalated, exec, expect, say, test } from './fixture/test.ts'

const filler = Array.from({ length: 12 }, (_, line) => `// note ${line}\n`).join('')
const PRICE = `export const round = (cents) => Math.floor(cents)\n${filler}export const tax = 19\n`
const ROUND =
  '@@\n-export const round = (cents) => Math.floor(cents)\n+export const round = (cents) => Math.round(cents)'
const TAX = '@@\n-export const tax = 19\n+export const tax = 21'
const fix = (reply) => reply.patch(`*** Update File: price.js\n${ROUND}\n${TAX}`)
const PIXEL = Buffer.from('R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7', 'base64')
const BANNER = Buffer.from(PIXEL).fill(2, 6, 7)

const lineWith = (changes, text) => changes.locator('.review-line', { hasText: text })

async function reviewFix(app, ...later) {
  const started = await app.startInProject([fix, say('Fixed.'), ...later], { files: { 'price.js': PRICE } })
  await app.send('Fix the price')
  await app.answered('Fixed.')
  return { ...started, changes: await openChanges(app), price: join(started.folder, 'price.js') }
}

test('what a patch and a command changed shows while the agent works', async ({ app }) => {
  const command = [
    'mv old.txt new.txt',
    'chmod +x run.sh',
    `echo ${BANNER.toString('base64')} | base64 -d > logo.gif`,
    String.raw`printf '\0\1\2' > data.bin`,
    String.raw`printf '<b>safe\342\200\256</b>\n' > a.html`,
  ].join(' && ')
  await app.startInProject([fix, exec(command, escalated), say('Tidied.')], {
    files: { 'price.js': PRICE, 'old.txt': 'kept\n', 'run.sh': 'true\n', 'logo.gif': PIXEL },
  })
  const changes = await openChanges(app)
  await expect(changes).toContainText('No changes yet')

  await app.send('Fix and tidy')
  await expect(app.approval).toBeVisible()
  await expect(lineWith(changes, 'Math.round').locator('.diff-word')).toHaveText('round')
  await expect(lineWith(changes, 'Math.round').locator('.hljs-keyword').first()).toHaveText('export')
  await expect(lineWith(changes, 'Math.round')).not.toContainText('Math.floor')
  await app.button('Unified').click()
  await expect(lineWith(changes, 'Math.round')).toContainText('Math.floor')

  await app.button('Allow once').click()
  await app.answered('Tidied.')
  await expect(lineWith(changes, 'safe')).toContainText('<b>safeU+202E</b>')
  await expect(changes).toContainText('Binary file: 3 bytes')
  await expect(changes.getByRole('figure')).toHaveText([/^Before · 1 × 1/, /^After · 2 × 1/])
  await expect(changes).toContainText('Renamed from old.txt')
  await app.region('Changed files').getByRole('button', { name: 'run.sh' }).click()
  await expect(changes.getByText('Mode changed from regular file to executable')).toBeInViewport()

  await chooseScope(app, 'Turn: Fix and tidy')
  await expect(lineWith(changes, 'safe')).toBeVisible()
  await chooseScope(app, 'Everything uncommitted')
  await expect(changes).toContainText('repository')
})

test('a hunk or a file is reverted, and can be put back', async ({ app }) => {
  const { changes, price } = await reviewFix(app)
  const fixed = readFileSync(price, 'utf8')
  await app.button('Revert the hunk from line 1 of price.js').click()
  await expect(lineWith(changes, 'Math.round')).toBeHidden()
  expect(readFileSync(price, 'utf8')).toBe(PRICE.replace('19', '21'))

  await app.page.reload()
  await app.button('Put back').click()
  await expect(lineWith(changes, 'Math.round')).toBeVisible()
  expect(readFileSync(price, 'utf8')).toBe(fixed)

  await app.button('Revert price.js').click()
  await expect(changes).toContainText('No changes in this thread')
  expect(readFileSync(price, 'utf8')).toBe(PRICE)
  await expect(app.button('Put back')).toBeVisible()
})

test('comments outlast a reload and a refusal, and are sent with the lines they are on', async ({ app }) => {
  const { changes, model } = await reviewFix(app, say('Noted.'))
  const { keyboard } = app.page
  const editor = changes.getByRole('textbox', { name: 'Comment' })
  await expect(lineWith(changes, 'Math.round')).toBeVisible()
  await changes.getByLabel('Diff', { exact: true }).focus()
  for (const key of ['ArrowDown', 'Shift+ArrowDown', 'Shift+ArrowDown', 'c']) await keyboard.press(key)
  await expect(editor).toBeFocused()
  await keyboard.type('Why round?\n')
  await app.button('Comment on removed line 14').click()
  await editor.fill('Never mind.')
  await app.button('Comment on line 14').click()
  await editor.fill('Name the')

  await app.page.reload()
  await expect(editor).toHaveValue('Name the')
  await app.button('Add comment').click()
  await app.button('Remove', changes.getByRole('article').filter({ hasText: 'Never mind.' })).click()
  await app.button('Edit', changes.getByRole('article', { name: 'Comment on line 14' })).click()
  await editor.fill('€'.repeat(350_000))
  await app.button('Send comments').click()
  await expect(changes.getByRole('alert')).toContainText('A message can hold 1 MB')
  await expect(changes).toContainText('2 comments to send')

  await app.button('Edit', changes.getByRole('article', { name: 'Comment on line 14' })).click()
  await editor.fill('Name the rate.')
  await app.button('Send comments').click()
  await app.answered('Noted.')
  const sent = await app.rows('You').last().textContent()
  expect(sent).toContain('"price.js", lines 1–2:\n> -export const round = (cents) => Math.floor(cents)\n> +export')
  expect(sent).toContain('>  // note 0\nWhy round?\n\n"price.js", line 14:\n> +export const tax = 21\nName the rate.')
  expect(sent).not.toContain('Never mind.')
  expect(model.requests.at(-1).text).toContain('Name the rate.')
  await expect(changes.getByRole('article')).toHaveCount(0)
})

test('a change opens in the user’s editor, at its line', async ({ app }) => {
  const { price, model } = await reviewFix(app)
  const tools = app.folder('tools', {
    code: '#!/bin/sh\necho "$@" > ~/opened\n',
    vim: '#!/bin/sh\necho "Editing at $1"; read -r _\n',
  })
  function setEditor(name) {
    chmodSync(join(tools, name), 0o755)
    app.configure(model.url, '', `editor = "${join(tools, name)}"`)
  }

  setEditor('code')
  await app.page
    .getByRole('button', { name: /^Open the hunk/ })
    .last()
    .click()
  const opened = join(app.home, 'opened')
  await expect.poll(() => existsSync(opened) && readFileSync(opened, 'utf8')).toContain(`${price}:14`)

  setEditor('vim')
  await app.button('Open price.js').click()
  await expect(app.page.getByText('Editing at +1')).toBeVisible()
})

test('chosen files are committed, other staged work stays, and a hook’s refusal loses nothing', async ({ app }) => {
  const folder = app.folder('shop', { 'price.js': PRICE, 'mine.txt': 'one\n' })
  const git = commitAll(app, folder)
  app.folder('shop', { 'mine.txt': 'staged\n' })
  git('add', 'mine.txt')
  app.folder('shop', {
    'mine.txt': 'later\n',
    '.git/hooks/pre-commit': '#!/bin/sh\necho "Not on a Friday" >&2; exit 1\n',
  })
  const hook = join(folder, '.git/hooks/pre-commit')
  chmodSync(hook, 0o755)
  const { changes } = await reviewFix(app)

  await app.button('Commit…').click()
  const dialog = app.page.getByRole('dialog', { name: 'Commit' })
  await expect(dialog).toContainText('On branch main')
  await expect(dialog.getByLabel('Commit message')).toHaveValue(/Fix the price/)
  await dialog.getByLabel('Commit message').fill('Round half up')
  await expect(dialog.getByRole('checkbox', { name: 'mine.txt' })).not.toBeChecked()
  await app.button('Commit 1 file').click()
  await expect(dialog.getByRole('alert')).toContainText('Not on a Friday')

  rmSync(hook)
  await app.button('Commit 1 file').click()
  await expect(changes).toContainText('Committed 1 file as')
  expect(git('show', '--name-only', '--format=%s')).toBe('Round half up\n\nprice.js\n')
  expect(git('status', '--short')).toBe('MM mine.txt\n')
  expect(git('show', ':mine.txt')).toBe('staged\n')
})

test('a large diff renders only what is in view, and keeps its place when files above it change', async ({ app }) => {
  const folder = app.folder('shop', manyFiles(100, 80, 'old'))
  commitAll(app, folder)
  app.folder('shop', manyFiles(100, 80, 'new'))
  await app.startInProject([exec('seq 300 > a.txt'), say('Counted.')])
  const changes = await openChanges(app)
  await chooseScope(app, 'Everything uncommitted')
  await expect(lineWith(changes, "f0_1 = price('old'")).toBeInViewport()
  expect(await changes.locator('.review-line').count()).toBeLessThan(100)

  await app.region('Changed files').getByRole('button', { name: 'm005.ts' }).click()
  const line = lineWith(changes, "f5_3 = price('old'")
  await expect(line).toBeInViewport()
  const place = await line.boundingBox()
  await app.send('Count')
  await app.answered('Counted.')
  await expect(app.button('101 files')).toBeVisible()
  await expect.poll(() => line.boundingBox()).toEqual(place)

  await changes.getByLabel('Diff', { exact: true }).press('End')
  await expect(lineWith(changes, "f99_80 = price('new'")).toBeInViewport()
  expect(await changes.locator('.review-line').count()).toBeLessThan(100)
})
