import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { exec, expect, say, test } from './fixture/test.ts'

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='

test('a turn shows its reasoning, plan, live output, diff, image and Markdown as they come', async ({ app }) => {
  const seen = Promise.withResolvers()
  const { folder } = await app.startInProject(
    [
      (reply) => {
        reply.think('First **look** around.')
        reply.call('update_plan', {
          plan: [
            { step: 'Look', status: 'completed' },
            { step: 'Edit', status: 'in_progress' },
          ],
        })
        reply.exec('echo $((6 * 7)); until [ -e go ]; do sleep 0.05; done; exit 3', { yield_time_ms: 30_000 })
      },
      (reply) => {
        reply.patch('*** Update File: notes.txt\n@@\n one\n-two\n+deux')
        reply.call('view_image', { path: 'dot.png' })
        reply.call('no_such_tool', {})
      },
      async (reply) => {
        const message = reply.hold('Like so:\n\n```js\nconst answer = 1\n```\n\n')
        await seen.promise
        message.write('That is all.')
        message.close()
      },
    ],
    { files: { 'notes.txt': 'one\ntwo\n', 'dot.png': Buffer.from(PIXEL, 'base64') } },
  )
  await app.send('Translate the notes')

  await expect(app.rows('Reasoning').getByRole('strong')).toHaveText('look')
  await expect(app.rows('Plan').getByRole('listitem')).toHaveText(['Look', 'Edit'])
  await expect(app.sidebar).toContainText('1 of 2')
  await expect(app.rows('Command')).toContainText(/running.*42/s)
  writeFileSync(join(folder, 'go'), '')
  await expect(app.rows('Command')).toContainText(/exit 3 · [\d.]+ m?s/)

  await expect(app.rows('Patch').locator('.diff-line')).toHaveText(['1one', '2−two', '2+deux'])
  await expect(app.timeline.getByRole('img', { name: 'dot.png' })).toHaveJSProperty('naturalWidth', 1)
  await expect(app.rows('Tool error')).toContainText('no_such_tool')
  await expect(app.rows('Agent').locator('.hljs-keyword')).toHaveText('const')
  await expect(app.button('Stop')).toBeVisible()
  seen.resolve()
  await app.answered('That is all.')
  expect(readFileSync(join(folder, 'notes.txt'), 'utf8')).toBe('one\ndeux\n')
})

test('markup from the model or a command stays text, and only web links open', async ({ app }) => {
  const site = await app.site('a page')
  const markup = `<img src="${site.url}/tag" onerror="document.title='run'"><script>document.title='run'</script>`
  const links = `![chart](${site.url}/image) [script](javascript:alert(1)) [file](file:///notes.txt) [docs](${site.url}/docs)`
  await app.startInProject([exec('cat page.html'), say(`${markup}\n\n${links}`), say(`${'>'.repeat(5000)} deep`)], {
    files: { 'page.html': markup },
  })
  await app.send('<b>Show</b> it')
  await app.answered(markup)
  await app.rows('Command').getByRole('button', { name: 'cat page.html' }).click()
  await expect(app.rows('Command')).toContainText(markup)

  await expect(app.timeline.locator('img, script, b')).toHaveCount(0)
  await expect(app.timeline.getByRole('link')).toHaveText(['Image: chart', 'docs'])
  await expect(app.page).toHaveTitle('Warrant')
  expect(site.asked).toEqual([])
  expect(await app.host.openedBy(app.timeline.getByRole('link', { name: 'docs' }))).toBe(`${site.url}/docs`)

  await app.send('Go deeper')
  await app.answered('deep')
})

test('the timeline follows the stream until the user scrolls up', async ({ app }) => {
  const started = Promise.withResolvers()
  await app.startInProject(async (reply) => {
    started.resolve(reply.hold('Start\n\n'))
    await reply.closed
  })
  await app.send('Count')
  const message = await started.promise
  const page = (last) => message.write(`${'line\n\n'.repeat(60)}${last}\n\n`)

  page('first')
  await expect(app.timeline.getByText('first')).toBeInViewport()
  await app.composer.fill('a\nb\nc\nd\ne\nf\ng\nh')
  await expect(app.timeline.getByText('first')).toBeInViewport()
  await app.composer.fill('')
  page('second')
  await expect(app.timeline.getByText('second')).toBeInViewport()

  await app.timeline.hover()
  await expect(async () => {
    await app.page.mouse.wheel(0, -10_000)
    await expect(app.timeline.getByText('Start')).toBeInViewport({ timeout: 1000 })
  }).toPass()
  page('third')
  await expect(app.timeline.getByText('third')).toBeAttached()
  await expect(app.timeline.getByText('Start')).toBeInViewport()
  await app.button('Jump to the end').click()
  await expect(app.timeline.getByText('third')).toBeInViewport()
})

test('a long thread loads its earlier items on request', async ({ app }) => {
  await app.startInProject([(reply) => Array.from({ length: 120 }, (_, index) => reply.say(`Part ${index + 1}.`))])
  await app.send('Talk')
  await app.answered('Part 120.')
  await app.page.reload()
  await expect(app.rows('Agent')).toHaveCount(100)
  await expect(app.timeline.getByText('Part 120.')).toBeInViewport()
  await app.timeline.hover()
  await app.page.mouse.wheel(0, -10_000)
  await app.button('Show earlier').click()
  await expect(app.rows('Agent')).toHaveCount(120)
  await expect(app.rows('You')).toHaveText('Talk')
  await expect(app.button('Show earlier')).toBeHidden()
})

test('the composer sends on Enter only, and keeps what it could not send', async ({ app }) => {
  const { model, folder } = await app.startInProject([say('Got it.')])
  await expect(app.composer).toBeFocused()
  await app.page.keyboard.type('one')
  await app.page.keyboard.press('Shift+Enter')
  await app.composeAndConfirm('日本')
  await app.page.keyboard.insertText('語')
  await app.page.keyboard.press('Enter')
  await app.answered('Got it.')
  expect(model.requests.map(({ prompt }) => prompt)).toEqual(['one\n日本語'])

  rmSync(folder, { recursive: true })
  await app.composer.fill('Still here')
  await app.composer.press('Enter')
  await expect(app.page.getByRole('alert')).toContainText(folder)
  await app.page.reload()
  await expect(app.composer).toHaveValue('Still here')
})
