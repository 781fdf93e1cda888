import { savedBy } from './fixture/download.ts'
import { openSection } from './fixture/settings.ts'
import { escalated, exec, expect, say, test } from './fixture/test.ts'

const files = { 'package.json': '{"scripts":{"test":"true"}}' }
const patch = (reply) => reply.patch('*** Add File: note.txt\n+hello')

test('the Evidence tab lists every action with who allowed it and its whole output, and exports the thread', async ({
  app,
}) => {
  const broken = (reply) => reply.patch('*** Update File: missing.txt\n@@\n-a\n+b')
  await app.startInProject(
    [
      exec('seq 60000'),
      say('Counted.'),
      exec('echo outside', escalated),
      broken,
      patch,
      exec('npm test'),
      say('Noted.'),
    ],
    { files },
  )
  await app.send('Count')
  await app.answered('Counted.')
  await app.send('Take a note')
  await app.button('Allow once').click()
  await app.answered('Noted.')

  const evidence = await app.inspect('Evidence')
  await expect(evidence.getByRole('heading')).toHaveText(['Take a note', 'Count'])
  await expect(evidence.locator('.evidence-action')).toHaveText([
    /^You allowed once echo outside/,
    /^echo outsideexit 0 · .*Asked by the model · allowed by you · not sandboxed$/,
    /^apply_patch.*refused$/,
    /^note\.txt.*allowed by the mode$/,
    /^npm testexit 0.*mode · sandboxed$/,
    /^seq 60000exit 0/,
  ])
  await evidence.getByRole('button', { name: /^seq 60000/ }).click()
  const output = evidence.locator('pre').last()
  await expect(output).toContainText(/^1\s2\s3\s/)
  await app.button('Next page').click()
  await expect(output).toContainText(/59999\s60000$/)
  await expect(app.button('Next page')).toBeDisabled()

  const handOff = await savedBy(app, app.button('Hand-off'))
  expect(handOff.name).toMatch(/\.md$/)
  expect(handOff.text).toMatch(/note\.txt[^]*npm test/)
  const record = await savedBy(app, app.button('JSON'))
  expect(record.name).toMatch(/\.json$/)
  expect(JSON.stringify(JSON.parse(record.text))).toContain('echo outside')
})

test('storage is shown, capped and cleared, and a turn then says what is lost', async ({ app }) => {
  await app.startInProject([exec('seq 60000'), patch, say('Noted.')])
  await app.send('Take a note')
  await app.answered('Noted.')
  await openSection(app, 'Storage')
  const storage = app.region('Storage')
  await app.field('Cap in megabytes').fill('lots')
  await app.button('Set', storage).click()
  await expect(storage.getByRole('alert')).toContainText('whole number')
  await app.field('Cap in megabytes').fill('50')
  await app.button('Set', storage).click()
  await expect(storage).toContainText('of 50 MB')

  await expect(app.region('Logs')).toContainText(/3\d\d KB/)
  for (const [store, lost] of [
    ['Logs', 'only the end of its output'],
    ['Snapshots', /Take a note\s*undo of 1 turn/],
  ]) {
    await app.button('Clear…', app.region(store)).click()
    await expect(app.page.getByRole('dialog')).toContainText(lost)
    await app.button('Clear').click()
    await expect(app.page.getByRole('dialog')).toBeHidden()
  }
  await expect(app.region('Logs')).toContainText(/\D0 bytes/)

  await app.button('Done').click()
  await expect(app.rows('Receipt')).toContainText('Cannot be undone')
  await expect(app.button('Undo')).toBeHidden()
  const evidence = await app.inspect('Evidence')
  await evidence.getByRole('button', { name: /^seq 60000/ }).click()
  await expect(evidence).toContainText(/The log was cleared[^]*60000/)
})
