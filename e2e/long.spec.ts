import { join } from 'node:path'
import Database from 'better-sqlite3'
import { expectAccessible } from './fixture/accessible.ts'
import { exec, expect, test } from './fixture/test.ts'

/** Stores 2,000 more items in the only turn: a message, then two reads and a failed command, over and over. */
function lengthen(db) {
  const turn = db.prepare('SELECT id, thread_id FROM turns').get()
  const { body } = db.prepare(`SELECT body FROM items WHERE body LIKE '%command_execution%'`).get()
  const add = db.prepare(`INSERT INTO items VALUES (NULL, ?, ?, ?, NULL, 'completed', ?)`)
  const read = (subject) => ({ type: 'exploration', action: 'read', subject, file: null, outcome: '' })
  db.transaction(() => {
    for (let part = 1; part <= 500; part++) {
      const command = {
        ...JSON.parse(body),
        command: `make ${part}`,
        output: part === 400 ? `${'.\n'.repeat(50)}a Needle\n${'.\n'.repeat(50)}` : '',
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
}

/** Stores 200 copies of the only thread that has had a turn, all newer than it. */
function multiply(db) {
  const first = db.prepare("SELECT * FROM threads WHERE state = 'completed'").get()
  const insert = db.prepare(
    `INSERT INTO threads (${Object.keys(first).join()}) VALUES (@${Object.keys(first).join(', @')})`,
  )
  for (let n = 0; n < 200; n++)
    insert.run({ ...first, id: `copy-${n}`, title: `Copy ${n}`, updated_at: first.updated_at + 1 })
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

test('an old, long thread is found among hundreds, pages without a jump, and draws only what is near', async ({
  app,
}) => {
  await app.startInProject([])
  await app.turn('Pick a colour', [exec('false')], 'The walls are aubergine.')
  await app.newThread()
  await app.close()
  const db = new Database(join(app.env.WARRANT_HOME, 'warrant.db'))
  lengthen(db)
  db.transaction(multiply)(db)
  db.close()
  await app.start()
  const last = app.rows('Command').getByRole('button', { name: /^make 500 / })

  await test.step('the oldest thread is found by its content, and paging skips none', async () => {
    // Looking up 200 rows by role and name takes longer than drawing them.
    const threads = app.page.locator('nav [data-thread]')
    const older = app.page.getByText('Show older')
    await expect(threads).toHaveCount(50)
    await app.shortcut('history/search')
    await app.page.getByRole('combobox', { name: 'Words to find' }).fill('walls aubergine')
    await app.page.getByRole('option').click()
    await expect(app.timeline.getByText('aubergine')).toBeInViewport()
    for (const count of [101, 151, 201, 202]) {
      await older.click()
      await expect(threads).toHaveCount(count)
    }
    await expect(older).toBeHidden()
    await expect(threads.last()).toContainText('Pick a colour')
  })

  await test.step('opening a row or loading a page moves nothing', async () => {
    await app.page.reload()
    await expect(app.timeline.getByText('Part 500.')).toBeInViewport()
    const { y } = await last.boundingBox()
    await last.click()
    await expect(app.button('Jump to the end')).toBeVisible()
    expect((await last.boundingBox()).y).toBe(y)

    // The first page begins with this part. Its place is read before the next page can have come.
    const oldest = app.timeline.getByText('Part 476.')
    const before = await oldest.evaluate((part) => {
      part.closest('[role=log]').scrollTo(0, 0)
      return part.getBoundingClientRect().y
    })
    await expect(app.timeline.getByText('Part 475.')).toBeVisible()
    await expect.poll(async () => (await oldest.boundingBox()).y).toBe(before)
  })

  await test.step('Find searches the whole thread', async () => {
    await app.shortcut('thread/find')
    await app.page.keyboard.type('needle')
    const find = app.page.getByRole('search', { name: 'Find in thread' })
    await expect(find).toContainText('2 of 2')
    await expect.poll(() => marked(app)).toEqual(['Needle'])
    await expectAccessible(app.page, 'search')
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
  })

  await test.step('a stream redraws its own row and no other', async () => {
    const started = Promise.withResolvers()
    await app.send('Go on', async (reply) => {
      started.resolve(reply.hold('Streaming'))
      await reply.closed
    })
    const message = await started.promise
    await expect(app.timeline.getByText('Streaming')).toBeInViewport()
    const touched = await app.timeline.evaluateHandle((log) => {
      const rows = new Set()
      const note = (changes) =>
        changes.forEach(({ target }) => rows.add(target.parentElement?.closest('.timeline-row')))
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
})
