import { chmodSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expectAccessible } from './fixture/accessible.ts'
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
        reply.exec('echo $((6 * 7)); until [ -e go ]; do sleep 0.2; done; exit 3', { yield_time_ms: 30_000 })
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
  await expectAccessible(app.page)

  await test.step('the timeline follows a stream until the user scrolls up', async () => {
    const started = Promise.withResolvers()
    await app.newThread()
    await app.send('Count', async (reply) => {
      started.resolve(reply.hold('Start\n\n'))
      await reply.closed
    })
    const message = await started.promise
    const page = (last) => message.write(`${'line\n\n'.repeat(60)}${last}\n\n`)

    page('first')
    await expect(app.timeline.getByText('first')).toBeInViewport()
    await app.composer.fill('a\nb\nc\nd\ne\nf\ng\nh')
    await expect(app.timeline.getByText('first')).toBeInViewport()
    await app.composer.fill('')
    page('second')
    await expect(app.timeline.getByText('second')).toBeInViewport()

    await app.host.drawAll?.()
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
})

test('reads fold into a line, a failure stands out in colour, places open, and text is copied and stays text', async ({
  app,
}) => {
  const sources = [{ url: 'https://docs.example/round', title: 'Rounding' }]
  const answer = 'It is in `src/price.ts:2`.\n\n```js\nround(1)\n```\n\n| Was | Is |\n|-|-|\n| 1 | 2 |\n\n- [x] Done'
  const { folder, model } = await app.startInProject(
    [
      (reply) => reply.call('read_file', { path: 'src/price.ts' }),
      exec('cat fail.sh'),
      exec('grep -rn round src'),
      exec('sh ../fail.sh', { workdir: 'src' }),
      (reply) => reply.patch('*** Update File: src/price.ts\n@@\n-const round = 1\n+const round = 2'),
      (reply) => reply.call('remember', { text: 'Prices are in cents.' }),
      (reply) => {
        reply.search('rounding', sources)
        reply.cite(answer, sources)
      },
    ],
    {
      more: 'hosted_web_search = true',
      files: {
        'src/price.ts': '// cents\nconst round = 1\n',
        'fail.sh': String.raw`printf '1%%\r100%%\n\033[35mprice.ts\033[0m:1 \033[31mbroken\033[0m\n'; exit 1`,
      },
    },
  )
  const editor = join(app.folder('tools', { code: '#!/bin/sh\necho "$@" >> ~/opened\n' }), 'code')
  chmodSync(editor, 0o755)
  app.configure(model.url, '', `editor = "${editor}"`)
  const opened = () => readFileSync(join(app.home, 'opened'), { encoding: 'utf8', flag: 'a+' })
  async function copied(name, within) {
    await app.button(name, within).click()
    await expect(app.button('Copied', within).first()).toBeAttached()
    await app.composer.fill('')
    await app.composer.press('ControlOrMeta+V')
    return app.composer
  }
  await app.send('Find the fault')
  await app.answered('round(1)')

  const fold = app.rows('Reads and searches')
  await expect(fold).toHaveText(/^read 2 files, searched for round\s*3 steps$/)
  await expect(app.rows('Command')).toContainText(['exit 1'])
  await expect(app.rows('Patch').locator('.hljs-keyword')).toHaveText(['const', 'const'])
  await expect(app.rows('Web search')).toContainText(/“rounding”\s*1 source/)
  await expect(app.rows('Agent').getByRole('link', { name: 'Rounding' })).toHaveAttribute('href', sources[0].url)
  await expect(app.rows('Note')).toContainText('Prices are in cents.')
  await app.rows('Command').getByRole('button', { name: 'fail.sh' }).click()
  await expect(app.rows('Command').locator('pre .bad')).toHaveText('broken')
  await expectAccessible(app.page, '[role=log]')
  await expect(await copied('Copy the output', app.rows('Command'))).toHaveValue('100%\nprice.ts:1 broken')
  await expect(await copied('Copy the code', app.rows('Agent'))).toHaveValue('round(1)')
  await expect(await copied('Copy the message', app.rows('Agent'))).toHaveValue(answer)

  await app.button('price.ts:1').click()
  await expect.poll(opened).toContain(`${folder}/src/price.ts:1`)
  await app.button('src/price.ts:2').click()
  await expect.poll(opened).toContain(`${folder}/src/price.ts:2`)
  await fold.getByRole('button').click()
  await expect(app.button('src/price.ts', app.rows('Exploration'))).toBeVisible()
  await expect(app.rows('Command')).toHaveCount(3)

  await test.step('markup from the model or a command stays text, and only web links open', async () => {
    const site = await app.site('a page')
    const markup = `<img src="${site.url}/tag" onerror="document.title='run'"><script>document.title='run'</script>`
    const links = `![chart](${site.url}/image) [script](javascript:alert(1)) [file](file:///notes.txt) [docs](${site.url}/docs)`
    writeFileSync(join(folder, 'page.html'), markup)
    await app.newThread()
    await app.send('<b>Show</b> it', exec('cat page.html'), say(`${markup}\n\n${links}`))
    await app.answered(markup)
    await app.rows('Command').getByRole('button', { name: 'cat page.html' }).click()
    await expect(app.rows('Command')).toContainText(markup)

    await expect(app.timeline.locator('img, script, b')).toHaveCount(0)
    await expect(app.timeline.getByRole('link')).toHaveText(['Image: chart', 'docs'])
    await expect(app.page).toHaveTitle('Warrant')
    expect(site.asked).toEqual([])
    expect(await app.host.openedBy(app.timeline.getByRole('link', { name: 'docs' }))).toBe(`${site.url}/docs`)

    await app.send('Go deeper', say(`${'>'.repeat(5000)} deep`))
    await app.answered('deep')
  })
})
