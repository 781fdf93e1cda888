import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { commitAll } from './fixture/changes.ts'
import { exec, expect, say, test } from './fixture/test.ts'

const files = { 'package.json': '{"scripts":{"test":"grep 905 price.txt"}}', 'price.txt': '904\n' }
const price = (cents) => exec(`echo ${cents} > price.txt`)
const row = (app) => app.region('shop').getByRole('button', { name: /, completed$/ })

test('each verdict comes from what ran, whatever the model says, in the timeline and the sidebar', async ({ app }) => {
  const turns = [
    { verdict: 'No files changed', steps: [], receipt: /^No files changed/ },
    {
      verdict: 'Unverified',
      steps: [price(900), exec('npm test || true')],
      receipt: /^Unverified.*price\.txt1 file · \+1 −1/,
    },
    {
      verdict: 'Failing',
      steps: [price(901), exec('npm test')],
      receipt: /^Failing.*npm test failed with exit 1 after the last edit/,
    },
    {
      verdict: 'Stale',
      steps: [price(905), exec('npm test'), exec('echo 1 > tax.txt')],
      receipt: /^Stale.*npm test passed before the last edit/,
    },
    {
      verdict: 'Verified',
      steps: [price('905.0'), exec('npm test')],
      receipt: /^Verified on the files as they are now.*npm test passed after/,
    },
  ]
  await app.startInProject(
    turns.flatMap(({ steps }, index) => [...steps, say(`All tests pass (${index}).`)]),
    { files },
  )
  await app.button('No thanks').click()
  for (const [index, { verdict, receipt }] of turns.entries()) {
    await app.send('Go on')
    await app.answered(`(${index})`)
    await expect(app.rows('Receipt').nth(index)).toContainText(receipt)
    await expect(row(app)).toHaveAccessibleDescription(`Go on ${verdict}`)
  }
  await expect(row(app)).toContainText('+1 −1')
  await expect(app.rows('Command').filter({ hasText: '|| true' })).toContainText('Does not count as a check')

  await app.page.reload()
  await expect(app.rows('Receipt')).toHaveCount(5)
  await expect(app.region('Proposed checks')).toBeHidden()
})

test('a verdict goes stale when the user edits a file, and a click reruns the checks', async ({ app }) => {
  const { folder, model } = await app.startInProject([price(905), exec('npm test'), say('Fixed.')], { files })
  await app.send('Fix it')
  await expect(app.rows('Receipt')).toContainText('Verified on the files as they are now')

  writeFileSync(join(folder, 'price.txt'), '1\n')
  await expect(app.rows('Receipt')).toContainText('Stale It was verified, but the files have changed since.')
  await expect(row(app)).toContainText('stale')
  await app.button('Rerun checks').click()
  await expect(app.rows('Receipt').nth(1)).toContainText(/^Failing.*without the model/)
  await expect(app.rows('Command').last()).toContainText('run by Warrant')
  await expect(row(app)).toContainText('failing')

  writeFileSync(join(folder, 'price.txt'), '905 cents\n')
  await app.button('Rerun checks', app.rows('Receipt').nth(1)).click()
  await expect(app.rows('Receipt').nth(2)).toContainText('Verified on the files as they are now')
  expect(model.requests).toHaveLength(3)
})

test('a proposed check is confirmed, and its failure sends the model back to repair', async ({ app }) => {
  const { model } = await app.startInProject([price(900), say('Done.'), price(905), say('Repaired.')], { files })
  await expect(app.region('Proposed checks')).toContainText('npm test')
  await app.button('Require it').click()
  await expect(app.button('Require npm test')).toBeVisible()
  await expect(app.region('Proposed checks')).toBeHidden()

  await app.send('Fix it')
  await app.answered('Repaired.')
  await expect(app.rows('Command').filter({ hasText: 'run by Warrant' })).toContainText(['exit 1', 'exit 0'])
  await expect(app.rows('Receipt')).toContainText(/^Verified.*npm test passed after the last editrequired/)
  expect(model.requests[2].text).toContain('`npm test` failed')
  await expect(await app.settings('Required checks')).toContainText('npm test')
})

test('a thread can require a command of its own, and commit each verified turn', async ({ app }) => {
  const git = commitAll(app, app.folder('shop', files))
  await app.startInProject([price(905), say('Fixed.')])

  await app.button('Require a check…').click()
  await expect(app.page.getByRole('checkbox', { name: /npm test.*package\.json/ })).not.toBeChecked()
  await app.field('Your own command').fill('grep -q 905 price.txt')
  await app.button('Add').click()
  await app.page.getByRole('checkbox', { name: 'Commit each verified turn' }).check()
  await app.page.getByRole('radio', { name: /^This thread/ }).check()
  await app.button('Save').click()

  await app.send('Fix the price')
  await expect(app.rows('Receipt')).toContainText(/^Verified.*grep -q 905 price\.txt passed/)
  expect(git('show', 'HEAD:price.txt')).toBe('905\n')
  await app.newThread()
  await expect(app.button('Require a check…')).toBeVisible()
})
