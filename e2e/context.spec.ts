import { expect, test } from './fixture/test.ts'

const counted = (text, inputTokens, cachedInputTokens) => (reply) => {
  reply.usage = { inputTokens, cachedInputTokens, outputTokens: 1000 }
  reply.say(text)
}

const row = (pane, name) => pane.getByRole('button', { name })

test('the Context tab shows any step by section, and where the cache ended, above a live terminal', async ({ app }) => {
  await app.startInProject([counted('It is teal.', 4000, 0), counted('Still teal.', 9000, 8999)], {
    files: { 'AGENTS.md': 'Prefer <b>teal</b>.' },
    top: 'model_context_window = 50000\n',
  })
  const pane = app.page.getByRole('complementary', { name: 'Context' })
  await app.button('Terminal').click()
  await expect(app.terminal).toContainText(/[$#] /)
  await app.page.keyboard.type('echo $((6 * 7)); exit 7\n')
  await expect(app.terminal).toContainText('Ended with exit code 7.')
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
  await row(pane, /^AGENTS\.md/).click()
  await expect(pane).toContainText('Prefer <b>teal</b>.')

  await app.send('Which was it?')
  await app.answered('Still teal.')
  await expect(pane).toContainText(/9,000 tokens.*The first 8,999 \(99%\) came from the cache/)
  await expect(app.meter).toContainText('20% of context')
  await row(pane, /^History/).click()
  await expect(pane).toContainText(/assistant It is teal\.[^a-z]*The cached prefix ends hereuser Which was it\?/)

  await app.button('Previous step').click()
  await expect(pane).toContainText('4,000 tokens')
  await expect(pane).not.toContainText('Which was it?')
  await app.field('Step').selectOption({ index: 0 })
  await expect(pane).toContainText('9,000 tokens')

  await app.button('Close the pane').click()
  await expect(pane).toBeHidden()
  await expect(app.terminal).toContainText('42')
})

test('a long thread’s steps come in pages, and its parts in ranges', async ({ app }) => {
  await app.startInProject((reply, { outputs }) => {
    if (outputs.length === 204) return reply.say('Planned.')
    reply.call('update_plan', { plan: [{ step: `Idea ${outputs.length + 1}`, status: 'pending' }] })
  })
  await app.send('Plan')
  await expect(app.button('Plan, completed')).toBeVisible({ timeout: 60_000 })
  await app.inspect('Context')
  const pane = app.page.getByRole('complementary', { name: 'Context' })
  await row(pane, /^History 409 parts/).click()
  await expect(pane).not.toContainText('Idea')
  await row(pane, /^Parts 401 to 409/).click()
  await expect(row(pane, /^call update_plan/)).toContainText(['Idea 201', 'Idea 202', 'Idea 203', 'Idea 204'])

  await app.button('Load earlier').click()
  await app.field('Step').selectOption('Step 2')
  await expect(row(pane, /^History 3 parts/)).toBeVisible()
  await expect(app.button('Load earlier')).toBeHidden()
})
