import { expectAccessible } from './fixture/accessible.ts'
import { savedBy } from './fixture/download.ts'
import { escalated, exec, expect, held, say, test } from './fixture/test.ts'

const counted = (text, inputTokens, cachedInputTokens) => (reply) => {
  reply.usage = { inputTokens, cachedInputTokens, outputTokens: 1000 }
  reply.say(text)
}

test('the Context and Notes tabs show what the model was sent, and the meter what it cost', async ({ app }) => {
  await app.startInProject([], {
    files: { 'AGENTS.md': 'Prefer <b>teal</b>.' },
    top: 'model_context_window = 50000\n',
    more: '[model_prices.m]\ninput = 100\ncached_input = 10\noutput = 100\n',
  })
  const pane = app.page.getByRole('complementary', { name: 'Context' })
  const row = (name) => pane.getByRole('button', { name })

  await test.step('any step shows by section, with the end of the cache', async () => {
    app.script.push(counted('It is teal.', 4000, 0), counted('Still teal.', 9000, 8999))
    await app.inspect('Context')
    await expect(pane).toContainText('Each request to the model will show here')

    await app.send('Pick a colour')
    await app.answered('It is teal.')
    await expect(pane).toContainText(/4,000 tokens.*Nothing came from the cache/)
    await expect(pane.getByRole('listitem')).toHaveText([
      /^Instructions/,
      /^Tools/,
      /^Permissions/,
      /^AGENTS\.md/,
      /^Environment/,
      /^History/,
    ])
    await row(/^AGENTS\.md/).click()
    await expect(pane).toContainText('Prefer <b>teal</b>.')

    await app.send('Which was it?')
    await app.answered('Still teal.')
    await expect(pane).toContainText(/9,000 tokens.*The first 8,999 \(99%\) came from the cache/)
    await expect(app.meter).toContainText('20% of context')
    await row(/^History/).click()
    await expect(pane).toContainText(/assistant It is teal\.[^a-z]*The cached prefix ends hereuser Which was it\?/)

    await app.button('Previous step').click()
    await expect(pane).toContainText('4,000 tokens')
    await expect(pane).not.toContainText('Which was it?')
    await app.field('Step').selectOption({ index: 0 })
    await expect(pane).toContainText('9,000 tokens')
    await expectAccessible(app.page, '.inspector')
  })

  await test.step('a turn and the thread show their tokens, cache hits and price', async () => {
    await expect(app.rows('Turn usage').last()).toContainText('9K in, 1K out · 99% cached · $0.19')
    await app.meter.click()
    await expect(app.page.getByRole('definition')).toHaveText(['13,000', '8,999 (69%)', '2,000', '$0.69'])
    await app.page.keyboard.press('Escape')
  })

  await test.step('notes are kept, corrected and deleted', async () => {
    await app.tab('Notes').click()
    const remember = (reply) => reply.call('remember', { scope: 'project', text: 'Use npm.' })
    await app.send('Remember the package manager', remember, say('Noted.'))
    await expect(app.approval).toContainText('Keep this note for the whole project?')
    await app.button('Keep it').click()
    await app.answered('Noted.')

    const [thread, project] = [app.region('This thread'), app.region('The whole project')]
    await app.button('Edit', project).click()
    await app.page.getByRole('textbox', { name: 'Note' }).fill('Use pnpm.')
    await app.page.keyboard.press('Enter')
    await expect(project.getByRole('listitem')).toHaveText(['Use pnpm.'])
    await app.button('Add a note', thread).click()
    await app.composeAndConfirm('税込み')
    await expect(app.page.getByRole('textbox', { name: 'Note' })).toHaveValue('税込み')
    await app.button('Save').click()
    await app.button('Delete', thread).click()
    await expect(thread.getByRole('listitem')).toHaveCount(0)
    await app.button('Put back').click()
    await expect(thread.getByRole('listitem')).toHaveText(['税込み'])
    await expectAccessible(app.page, '.inspector')
  })

  await test.step('a long thread’s steps come in pages, and its parts in ranges', async () => {
    const plan = (idea) => (reply) => reply.call('update_plan', { plan: [{ step: `Idea ${idea}`, status: 'pending' }] })
    const ideas = Array.from({ length: 204 }, (_, index) => plan(index + 1))
    const away = held(ideas.shift())
    await app.newThread()
    await app.send('Plan', away.step, ...ideas, say('Planned.'))
    // Drawing each step would cost more than making it.
    await app.newThread()
    away.release()
    await app.button('Plan, completed').click({ timeout: 90_000 })
    await app.tab('Context').click()
    await row(/^History 409 parts/).click()
    await expect(pane).not.toContainText('Idea')
    await row(/^Parts 401 to 409/).click()
    await expect(row(/^call update_plan/)).toContainText(['Idea 201', 'Idea 202', 'Idea 203', 'Idea 204'])

    await app.button('Load earlier').click()
    await app.field('Step').selectOption('Step 2')
    await expect(row(/^History 3 parts/)).toBeVisible()
    await expect(app.button('Load earlier')).toBeHidden()
  })
})

test('the Evidence tab lists and exports every action, and says what is lost once storage is cleared', async ({
  app,
}) => {
  const patch = (reply) => reply.patch('*** Add File: note.txt\n+hello')
  const broken = (reply) => reply.patch('*** Update File: missing.txt\n@@\n-a\n+b')
  await app.startInProject([])
  await app.turn('Count', [exec('seq 60000')], 'Counted.')
  await app.send('Take a note', exec('echo outside', escalated), broken, patch, say('Noted.'))
  await app.button('Allow once').click()
  await app.answered('Noted.')
  const evidence = await app.inspect('Evidence')

  await test.step('each action says who allowed it, and has its whole output', async () => {
    await expect(evidence.getByRole('heading')).toHaveText(['Take a note', 'Count'])
    await expect(evidence.locator('.evidence-action')).toHaveText([
      /^You allowed once echo outside/,
      /^echo outsideexit 0 · .*Asked by the model · allowed by you · not sandboxed$/,
      /^apply_patch.*refused$/,
      /^note\.txt.*allowed by the mode$/,
      /^seq 60000exit 0.*mode · sandboxed$/,
    ])
    await expectAccessible(app.page, '.inspector')
    await evidence.getByRole('button', { name: /^seq 60000/ }).click()
    const output = evidence.locator('pre').last()
    await expect(output).toContainText(/^1\s2\s3\s/)
    await app.button('Next page').click()
    await expect(output).toContainText(/59999\s60000$/)
    await expect(app.button('Next page')).toBeDisabled()
    await evidence.getByRole('button', { name: /^seq 60000/ }).click()
  })

  await test.step('the thread is exported', async () => {
    const handOff = await savedBy(app, app.button('Hand-off'))
    expect(handOff.name).toMatch(/\.md$/)
    expect(handOff.text).toMatch(/note\.txt/)
    const record = await savedBy(app, app.button('JSON'))
    expect(record.name).toMatch(/\.json$/)
    expect(JSON.stringify(JSON.parse(record.text))).toContain('echo outside')
  })

  await test.step('storage is shown, capped and cleared', async () => {
    await app.settings('Storage')
    const storage = app.region('Storage')
    await app.field('Cap in megabytes').fill('lots')
    await app.button('Set', storage).click()
    await expect(storage.getByRole('alert')).toContainText('whole number')
    await app.field('Cap in megabytes').fill('50')
    await app.button('Set', storage).click()
    await expect(storage).toContainText('of 50 MB')

    await expect(app.region('Logs')).toContainText(/3\d\d KB/)
    await expectAccessible(app.page, '[role=tabpanel]')
    for (const [store, lost] of [
      ['Logs', 'only the end of its output'],
      ['Snapshots', /Count\s*undo of 1 turn/],
    ]) {
      await app.button('Clear…', app.region(store)).click()
      await expect(app.dialog).toContainText(lost)
      await app.button('Clear').click()
      await expect(app.dialog).toBeHidden()
    }
    await expect(app.region('Logs')).toContainText(/\D0 bytes/)

    await app.button('Done').click()
    await expect(app.rows('Receipt').last()).toContainText('Cannot be undone')
    await expect(app.button('Undo')).toBeHidden()
    await evidence.getByRole('button', { name: /^seq 60000/ }).click()
    await expect(evidence).toContainText(/The log was cleared[^]*60000/)
  })
})
