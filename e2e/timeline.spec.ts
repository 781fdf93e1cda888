import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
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

/** Stores 50,000 more items in the only turn: a message, then two reads and a failed command, over and over. */
function lengthen(app) {
  const db = new Database(join(app.env.WARRANT_HOME, 'warrant.db'))
  const turn = db.prepare('SELECT id, thread_id FROM turns').get()
  const { body } = db.prepare(`SELECT body FROM items WHERE body LIKE '%command_execution%'`).get()
  const add = db.prepare(`INSERT INTO items VALUES (NULL, ?, ?, ?, NULL, 'completed', ?)`)
  const read = (subject) => ({ type: 'exploration', action: 'read', subject, file: null, outcome: '' })
  db.transaction(() => {
    for (let part = 1; part <= 12_500; part++) {
      const command = {
        ...JSON.parse(body),
        command: `make ${part}`,
        output: part === 12_400 ? `${'.\n'.repeat(50)}a Needle\n${'.\n'.repeat(50)}` : '',
      }
      const items = [
        { type: 'agent_message', text: `Part ${part}.${'\n\nmore'.repeat(part % 3)}` },
        read(part === 2 ? 'needle.ts' : 'a.ts'),
        read('b.ts'),
        command,
      ]
      for (const [index, item] of items.entries())
        add.run(`${part}-${index}`, turn.thread_id, turn.id, JSON.stringify(item))
    }
  })()
  db.close()
}

/** The text that Find has marked as the present match, if it can be seen. */
const marked = (app) =>
  app.page.evaluate(() =>
    [...(CSS.highlights.get('found-here') ?? [])].flatMap((range) => {
      const { x, y, height } = range.getBoundingClientRect()
      return document.elementFromPoint(x + 2, y + height / 2)?.contains(range.startContainer)
        ? range.cloneContents().textContent
        : []
    }),
  )

test('a thread of 50,000 items pages without a jump, is searched whole, and draws only what is near', async ({
  app,
}) => {
  const started = Promise.withResolvers()
  await app.startInProject([
    exec('false'),
    say('Begun.'),
    async (reply) => {
      started.resolve(reply.hold('Streaming'))
      await reply.closed
    },
  ])
  await app.send('Begin')
  await app.answered('Begun.')
  lengthen(app)
  await app.page.reload()
  await expect(app.timeline.getByText('Part 12500.')).toBeInViewport()
  const last = app.rows('Command').getByRole('button', { name: /^make 12500 / })
  const { y } = await last.boundingBox()
  await last.click()
  await expect(app.button('Jump to the end')).toBeVisible()
  expect((await last.boundingBox()).y).toBe(y)

  // The first page begins with this part. Its place is read before the next page can have come.
  const oldest = app.timeline.getByText('Part 12476.')
  const before = await oldest.evaluate((part) => {
    part.closest('[role=log]').scrollTo(0, 0)
    return part.getBoundingClientRect().y
  })
  await expect(app.timeline.getByText('Part 12475.')).toBeVisible()
  await expect.poll(async () => (await oldest.boundingBox()).y).toBe(before)

  await app.shortcut('thread/find')
  await app.page.keyboard.type('needle')
  const find = app.page.getByRole('search', { name: 'Find in thread' })
  await expect(find).toContainText('2 of 2')
  await expect.poll(() => marked(app)).toEqual(['Needle'])
  await app.page.keyboard.press('Enter')
  await expect(find).toContainText('1 of 2')
  await expect(app.rows('Exploration').getByText('needle.ts')).toBeInViewport()
  await expect.poll(() => marked(app)).toEqual(['needle'])
  await app.page.keyboard.press('Escape')
  await expect(app.composer).toBeFocused()
  // The row that was used last stays on the page.
  await app.rows('Reads and searches').getByRole('button', { expanded: true }).focus()
  await expect(last).toHaveCount(0)
  await app.button('Jump to the end').click()
  await expect(last).toHaveAttribute('aria-expanded', 'true')

  await app.send('Go on')
  const message = await started.promise
  await expect(app.timeline.getByText('Streaming')).toBeInViewport()
  const touched = await app.timeline.evaluateHandle((log) => {
    const rows = new Set()
    const note = (changes) => changes.forEach(({ target }) => rows.add(target.parentElement?.closest('.timeline-row')))
    new MutationObserver(note).observe(log, { subtree: true, childList: true, characterData: true })
    return rows
  })
  await app.composer.pressSequentially('typing')
  message.write(' still')
  await expect(app.timeline.getByText('Streaming still')).toBeInViewport()
  expect(await touched.evaluate((rows) => [...rows].filter(Boolean).map((row) => row.textContent))).toEqual([
    'Streaming still',
  ])
  expect(await app.timeline.locator('.timeline-row').count()).toBeLessThan(80)
})

test('reads fold into a line, a failure stands out in colour, places open, and text is copied', async ({ app }) => {
  const sources = [{ url: 'https://docs.example/round', title: 'Rounding' }]
  const answer = 'It is in `src/price.ts:2`.\n\n```js\nround(1)\n```'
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
