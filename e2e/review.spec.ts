import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expectAccessible, expectAccessiblePopup } from './fixture/accessible.ts'
import { chooseScope, manyFiles, openChanges } from './fixture/changes.ts'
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

test('what a patch and a command changed shows while the agent works, and is opened and reverted', async ({ app }) => {
  const command = [
    'mv old.txt new.txt',
    'chmod +x run.sh',
    `echo ${BANNER.toString('base64')} | base64 -d > logo.gif`,
    String.raw`printf '\0\1\2' > data.bin`,
    String.raw`printf '<b>safe\342\200\256</b>\n' > a.html`,
  ].join(' && ')
  const { model, folder } = await app.startInProject([fix, exec(command, escalated), say('Tidied.')], {
    files: { 'price.js': PRICE, 'old.txt': 'kept\n', 'run.sh': 'true\n', 'logo.gif': PIXEL },
  })
  const changes = await openChanges(app)
  const price = join(folder, 'price.js')
  const jumpTo = (name) => app.region('Changed files').getByRole('button', { name }).click()

  await test.step('each kind of change shows as it is made', async () => {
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
    await jumpTo('run.sh')
    await expect(changes.getByText('Mode changed from regular file to executable')).toBeInViewport()
  })

  await test.step('a change opens in the user’s editor, at its line', async () => {
    const tools = app.folder('tools', {
      code: '#!/bin/sh\necho "$@" > ~/opened\n',
      vim: '#!/bin/sh\necho "Editing at $1"; read -r _\n',
    })
    function setEditor(name) {
      chmodSync(join(tools, name), 0o755)
      app.configure(model.url, '', `editor = "${join(tools, name)}"`)
    }

    setEditor('code')
    await jumpTo('price.js')
    await changes
      .getByRole('button', { name: /^Open hunk.*price\.js/ })
      .last()
      .click()
    const opened = join(app.home, 'opened')
    await expect.poll(() => existsSync(opened) && readFileSync(opened, 'utf8')).toContain(`${price}:14`)

    setEditor('vim')
    await app.button('Open price.js').click()
    await expect(app.page.getByText('Editing at +1')).toBeVisible()
  })

  await test.step('a hunk or a file is reverted, and can be put back', async () => {
    const fixed = readFileSync(price, 'utf8')
    await app.button('Revert hunk from line 1 of price.js').click()
    await expect(app.button('Put back')).toBeVisible()
    expect(readFileSync(price, 'utf8')).toBe(PRICE.replace('19', '21'))
    await expect(lineWith(changes, 'Math.round')).toBeHidden()

    await app.page.reload()
    await app.button('Put back').click()
    await expect.poll(() => readFileSync(price, 'utf8')).toBe(fixed)
    await jumpTo('price.js')
    await expect(lineWith(changes, 'Math.round')).toBeVisible()

    await app.button('Revert price.js').click()
    await expect.poll(() => readFileSync(price, 'utf8')).toBe(PRICE)
    await expect(lineWith(changes, 'Math.round')).toBeHidden()
    await expect(app.button('Put back')).toBeVisible()
  })

  await test.step('the scope is a turn, but outside a repository not all that is uncommitted', async () => {
    await chooseScope(app, 'Turn: Fix and tidy')
    await expect(lineWith(changes, 'safe')).toBeVisible()
    await app.page.getByRole('button', { name: /^Scope:/ }).click()
    await expectAccessiblePopup(app.page, 'Everything uncommitted')
    await app.page.getByRole('menuitemradio', { name: 'Everything uncommitted' }).click()
    await expect(changes).toContainText('repository')
  })
})

test('a change is commented on and committed, and a large diff keeps its place', async ({ app }) => {
  const { model, folder, git } = await app.startInProject([], {
    files: { 'price.js': PRICE, 'mine.txt': 'one\n', ...manyFiles(8, 80, 'old') },
    repository: true,
  })
  app.folder('shop', { 'mine.txt': 'staged\n' })
  git('add', 'mine.txt')
  app.folder('shop', {
    'mine.txt': 'later\n',
    '.git/hooks/pre-commit': '#!/bin/sh\necho "Not on a Friday" >&2; exit 1\n',
  })
  const hook = join(folder, '.git/hooks/pre-commit')
  chmodSync(hook, 0o755)
  await app.turn('Fix the price', [fix], 'Fixed.')
  const changes = await openChanges(app)

  await test.step('comments outlast a reload and a refusal, and are sent with the lines they are on', async () => {
    app.script.push(say('Noted.'))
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
    await expectAccessible(app.page, '.inspector')

    await app.page.reload()
    await expect(editor).toHaveValue('Name the')
    await app.button('Add comment').click()
    await app.button('Remove', changes.getByRole('article').filter({ hasText: 'Never mind.' })).click()
    await app.button('Edit', changes.getByRole('article', { name: 'Comment on line 14' })).click()
    await editor.fill('€'.repeat(350_000))
    await app.button('Send comments').click()
    await expect(changes.getByRole('alert')).toContainText('A message can hold 1 MB')
    await expect(changes).toContainText('2 comments to send')

    // So tall a row can still move between a pointer's press and its release.
    await app.button('Edit', changes.getByRole('article', { name: 'Comment on line 14' })).press('Enter')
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

  await test.step('chosen files are committed, other staged work stays, and a hook’s refusal loses nothing', async () => {
    await app.button('Commit…').click()
    const dialog = app.page.getByRole('dialog', { name: 'Commit' })
    await expect(dialog).toContainText('On branch main')
    await expect(dialog.getByLabel('Commit message')).toHaveValue(/Fix the price/)
    await dialog.getByLabel('Commit message').fill('Round half up')
    await expect(dialog.getByRole('checkbox', { name: 'mine.txt' })).not.toBeChecked()
    await app.button('Commit 1 file').click()
    await expect(dialog.getByRole('alert')).toContainText('Not on a Friday')
    await expectAccessiblePopup(app.page, 'Commit message')

    rmSync(hook)
    await app.button('Commit 1 file').click()
    await expect(changes).toContainText('Committed 1 file as')
    expect(git('show', '--name-only', '--format=%s')).toBe('Round half up\n\nprice.js\n')
    expect(git('status', '--short')).toBe('MM mine.txt\n')
    expect(git('show', ':mine.txt')).toBe('staged\n')
  })

  await test.step('a large diff draws only what is in view, and keeps its place when files above it change', async () => {
    app.folder('shop', manyFiles(8, 80, 'new'))
    await chooseScope(app, 'Everything uncommitted')
    await expect(lineWith(changes, "f0_1 = price('old'")).toBeInViewport()
    expect(await changes.locator('.review-line').count()).toBeLessThan(100)

    await app.region('Changed files').getByRole('button', { name: 'm005.ts' }).click()
    const line = lineWith(changes, "f5_3 = price('old'")
    await expect(line).toBeInViewport()
    const place = await line.boundingBox()
    await app.turn('Count', [exec('seq 300 > a.txt')], 'Counted.')
    await expect(app.button('10 files')).toBeVisible()
    await expect.poll(() => line.boundingBox()).toEqual(place)

    await changes.getByLabel('Diff', { exact: true }).press('End')
    await expect(lineWith(changes, "f7_80 = price('new'")).toBeInViewport()
    expect(await changes.locator('.review-line').count()).toBeLessThan(100)
  })
})
