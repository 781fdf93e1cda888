import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expectAccessible, expectAccessiblePopup } from './fixture/accessible.ts'
import { exec, expect, say, test } from './fixture/test.ts'

const NAME = 'rounds <b>half</b> up'
/** Tests that start in no time, and print TAP. A run on a price lasts for as long as its hold file is there. */
const TESTS = `read price < price.txt
while [ -e hold-$price ]; do sleep 0.1; done
echo 'TAP version 13'
ok() { echo "ok 1 - $1"; }
equal() { [ $price = $2 ] && ok "$1" || { printf 'not ok 1 - %s\\n  ---\\n  message: %s == %s\\n  ...\\n' "$1" $price $2; failed=1; }; }
skip() { ok "$1 # SKIP"; }
equal '${NAME}' 905
echo 'ok 2 - is a number'
echo 1..2
echo "# fail \${failed=0}"
exit $failed
`
const files = {
  'package.json': '{"scripts":{"test":"sh tests/price.sh"}}',
  'tests/price.sh': TESTS,
  'price.txt': '904\n',
  '.gitignore': 'hold-*\n',
}
const price = (cents) => exec(`echo ${cents} > price.txt`)
const skip = exec(`perl -pi -e "s/^equal '/skip '/" tests/price.sh`)

const row = (app) => app.region('shop').locator('[data-thread]').first()
const receipt = (app) => app.rows('Receipt').last()
const live = (app) => app.rows('Checks in progress')

function inShop(app, script, more, mode?) {
  // npm and Node take longer to start than the tests take to run, so only the journey that checks least has them.
  app.program('npm', 'exec sh tests/price.sh')
  return app.startInProject(script, { files: { ...files, ...more }, repository: true, mode })
}

test('checks ask once, and their receipt fills in, is stopped, compares on a click, proves the fix and goes stale', async ({
  app,
}) => {
  const script = [price(905), exec('false && npm test || true'), say('Fixed.')]
  const { folder, model } = await inShop(app, script, { 'hold-904': '', 'hold-905': '' }, /^Ask/)
  await expect(app.button('Checks: npm test')).toBeVisible()
  await app.send('Fix it')
  for (const command of ['echo 905', 'false && npm test']) {
    await expect(app.approval).toContainText(command)
    await app.button('Allow once').click()
  }
  await expect(app.approval).toContainText(/Run the project’s checks\?npm test.*inside the sandbox/)
  await app.button('Always in this project').click()
  await expect(live(app)).toContainText('npm test running')
  await expect(app.rows('Agent')).toHaveText('Fixed.')
  await expect(app.rows('Command').last().locator('.good, .warn')).toHaveCount(0)
  await expect(row(app)).toContainText('checking')
  await expectAccessible(app.page, 'main')

  rmSync(join(folder, 'hold-905'))
  await expect(live(app)).toContainText(/Comparing.*npm test passed 2 tests/)
  await app.button('Stop', live(app)).click()
  await expect(receipt(app)).toContainText(/^Unverified.*Not compared/)
  rmSync(join(folder, 'hold-904'))
  await app.button('Compare now').click()
  await expect(receipt(app)).toContainText(/^Verified.*1 fails without this change.*None removed, skipped or weakened/)
  await expect(receipt(app).locator('.warn, .bad')).toHaveCount(0)
  await expect(row(app)).toHaveAccessibleDescription('Fix it Verified')

  await app.button(NAME, receipt(app)).press('Enter')
  await expect(app.region('New code, new tests')).toContainText('passed')
  const old = app.dialog.getByRole('region', { name: /^Old code/ })
  await expect(old).toContainText(/failed.*904 == 905/s)
  await app.button('Output', old).click()
  await expect(old).toContainText('fail 1')
  await app.page.keyboard.press('Escape')
  await expect(app.button(NAME, receipt(app))).toBeFocused()

  writeFileSync(join(folder, 'price.txt'), '1\n')
  await expect(receipt(app)).toContainText(/^Stale/)
  await expect(app.timeline.locator('.receipt .lucide.good')).toHaveCount(0)
  await expect(row(app)).toContainText('stale')
  await app.button('Run checks again').click()
  await expect(receipt(app)).toContainText(/^Failing.*without the model/)
  await expect(app.rows('Receipt').nth(1)).toContainText(/^Was verified.*1 failed without this change/)
  expect(model.requests).toHaveLength(3)
  await expect(app.rows('Decision').filter({ hasText: 'the checks' })).toHaveText([/^You allowed always.*npm test/])

  await app.button('Checks: npm test').click()
  await app.button('Forget this answer').click()
  await expect(app.button('Forget this answer')).toBeHidden()
  await app.page.getByRole('radio', { name: /^Off/ }).check()
  await app.button('Save').click()
  await expect(app.button('Checks off')).toBeVisible()
})

test('a failure stays through a question and is sent back, and a skipped test is read and accepted', async ({
  app,
}) => {
  const { model } = await inShop(app, [price(901), say('Done.'), say('Because.'), skip, say('All green.')], {
    'price.txt': '905\n',
  })
  await app.send('Fix it')
  await expect(receipt(app)).toContainText(/^Failing.*1 passed, 1 failed.*1 new failure.*901 == 905/)
  await app.send('Why?')
  await app.answered('Because.')
  await expect(row(app)).toContainText('failing')
  await app.timeline.getByRole('button', { name: /^npm test failed/ }).click()
  await expect(app.rows('Receipt').first()).toContainText('fail 1')

  await app.button('Send back to the model').press('Enter')
  await expect(receipt(app)).toContainText(/^Unverified.*1 was weakened.*It is skipped/)
  expect(model.requests[3].text).toContain(NAME)
  await expect(app.button('Send back to the model')).toHaveCount(1)
  await expectAccessible(app.page, 'main')

  await app.button(NAME, receipt(app)).click()
  await expectAccessiblePopup(app.page, /skip 'rounds.*New code, old testsfailed/s)
  await app.button('Close').click()
  await app.button('Accept').press('Enter')
  await expect(receipt(app)).toContainText(/^Verified.*1 accepted as intended/)
  await expect(receipt(app)).toBeFocused()
  await expect(receipt(app)).not.toContainText('None removed')
})

test('uncommitted changes are checked, and old failures are paged through, marked as known and forgotten', async ({
  app,
}) => {
  const tests = `const { test } = require('node:test'), { equal } = require('node:assert')
test('runs', () => {})
for (let n = 10; n < 70; n++) test('tax ' + n, () => equal(n, 0))
`
  const { folder } = await app.startInProject([], {
    files: { 'package.json': '{"scripts":{"test":"node price.test.js"}}', 'price.test.js': tests },
    repository: true,
  })
  writeFileSync(join(folder, 'price.txt'), '905\n')
  await app.button('Check', await app.inspect('Changes')).click()
  await expect(receipt(app)).toContainText(/^Failing.*Of the uncommitted changes.*60 failed before this change too/)
  await expect(app.button('Mark as known')).toHaveCount(3)
  await app.button('show all').click()
  await app.button('Next tests').click()
  await expect(receipt(app)).toContainText(/tax 69.*51 to 60 of 60/)

  await app.button('Mark as known').last().click()
  await expect(receipt(app)).toContainText(/59 failed before.*1 known failure/)
  await app.button('Mark all as known').click()
  await expect(receipt(app)).toContainText(/^Verified.*60 known failures/)
  await expect(receipt(app).locator('.warn, .bad')).toHaveCount(0)

  const forget = app.button('Forget this known failure', await app.settings('shop'))
  await expect(forget).toHaveCount(60)
  await forget.first().click()
  await expect(forget).toHaveCount(59)
})

test('a thread with no check is given a required one, which sends the model back, and its work is committed', async ({
  app,
}) => {
  const { git } = await app.startInProject(
    [price(1), say('Done.'), price(900), say('Done again.'), price(905), say('Repaired.')],
    { files: { 'price.txt': '904\n' }, repository: true },
  )
  await app.send('Try')
  await expect(receipt(app)).toContainText(/^Unverified/)

  await app.button('Choose checks…').click()
  await app.field('Your own command').fill('grep -q 905 price.txt')
  await app.button('Add').click()
  await expect(app.field('Required: grep -q 905 price.txt')).toBeChecked()
  await app.page.getByRole('checkbox', { name: 'Commit each verified turn' }).check()
  await app.page.getByRole('radio', { name: /^This thread/ }).check()
  await expectAccessiblePopup(app.page, 'Your own command')
  await app.button('Save').click()
  await expect(app.button('grep -q 905 price.txt required and commit')).toBeVisible()

  await app.send('Fix the price')
  await app.answered('Repaired.')
  await expect(app.rows('Notice')).toContainText('grep -q 905 price.txt')
  await expect(receipt(app)).toContainText(/^Verified.*grep -q 905 price\.txt passed required/)
  expect(git('show', 'HEAD:price.txt')).toBe('905\n')
  await app.newThread()
  await expect(app.button('No checks found')).toBeVisible()
})
