import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { closePopup, expectAccessible, expectAccessiblePopup } from './fixture/accessible.ts'
import { escalated, exec, expect, say, test } from './fixture/test.ts'

const read = (folder, path) => readFileSync(join(folder, path), 'utf8')

const inRepository = (app, script, files) => app.startInProject(script, { files, repository: true })

async function choosePlace(app, name) {
  await app.page.getByRole('button', { name: /^Works in:/ }).click()
  await app.page.getByRole('radio', { name }).check()
}

async function setCheck(app, command, required) {
  await app.button('No checks found').click()
  await app.field('Your own command').fill(command)
  await app.button('Add').click()
  await app.field(`Required: ${command}`).setChecked(required)
  await app.button('Save').click()
  await expect(app.button(required ? `${command} required` : `Checks: ${command}`)).toBeVisible()
}

const landing = (app) => app.page.getByRole('dialog', { name: 'Bring the work home' })
const row = (app, title) => app.sidebar.getByRole('button', { name: new RegExp(`^${title}, `) })

test('of two worktree threads one is merged and deleted, and the other resolves its conflict and opens a pull request', async ({
  app,
}) => {
  app.program('gh', 'echo https://example.com/shop/pull/7')
  const work = { Teal: 'echo teal > colour.txt', Plum: 'test ! -e draft.txt && echo plum > colour.txt' }
  const { folder, git } = await inRepository(
    app,
    (reply, { prompt, outputs }) => {
      if (outputs.length === 0) return reply.exec(work[prompt])
      if (prompt in work) return reply.say(`${prompt} is done.`)
      if (outputs.length === 1) return reply.exec('grep -c "<<<<<<<" colour.txt && echo teal and plum > colour.txt')
      reply.say('Resolved.')
    },
    { 'colour.txt': 'grey\n', '.gitignore': '.env\n*.log\n', '.env': 'SIZE=9\n' },
  )
  git('clone', '-q', '--bare', '.', '../remote.git')
  git('remote', 'add', 'origin', join(app.home, 'remote.git'))

  await choosePlace(app, /^Worktree/)
  await app.button('Worktree set-up…').click()
  await expectAccessiblePopup(app.page, 'Set-up command')
  await app.field('Ignored files to copy').fill('.env')
  await app.field('Set-up command').fill('echo installed > ready.log')
  await app.button('Save').click()
  await app.send('Teal')
  await app.answered('Teal is done.')

  // A thread that starts from a branch does not get this file.
  writeFileSync(join(folder, 'draft.txt'), '')
  await app.newThread()
  await choosePlace(app, /^Worktree/)
  await app.field('Start from').selectOption('main')
  await app.send('Plum')
  await app.answered('Plum is done.')
  rmSync(join(folder, 'draft.txt'))

  await app.shortcut('thread/archive')
  await expect(app.dialog).toContainText('Changes to 1 file have not been brought home')
  await app.button('Cancel').click()

  await expect(app.region('Overlap')).toContainText('Teal also changed colour.txt')
  await expect(row(app, 'Teal')).toHaveAccessibleDescription(/same files as another thread/)
  await app.button('Teal', app.region('Overlap')).click()
  await expect(app.region('Overlap')).toContainText('Plum also changed colour.txt')

  await app.sidebar.getByRole('button', { name: /^Overview/ }).click()
  await expect(app.region('Ready to review').getByRole('listitem')).toHaveCount(2)
  await app.button('Bring home Teal').click()
  await expect(app.region('Changes to bring home')).toContainText(/colour\.txt.*grey.*teal/s)
  await expectAccessiblePopup(app.page, 'Commit message')
  await app.field('Commit message').fill('Paint it teal')
  await app.button('Merge').click()
  await expect(row(app, 'Teal')).toContainText('merged')
  expect(git('log', '-1', '--format=%s')).toBe('Paint it teal\n')
  expect(read(folder, 'colour.txt')).toBe('teal\n')

  await row(app, 'Plum').click()
  await app.button('Bring home').click()
  await expect(app.region('Conflicts')).toContainText('colour.txt')
  await expectAccessiblePopup(app.page, 'Ask the thread to resolve')
  await app.button('Ask the thread to resolve').click()
  await app.answered('Resolved.')

  await app.button('Bring home').click()
  await app.button('Push and open a pull request').click()
  await expect(app.button('https://example.com/shop/pull/7')).toBeVisible()
  expect(git('--git-dir=../remote.git', 'show', 'warrant/plum:colour.txt')).toBe('teal and plum\n')
  await closePopup(app.page)

  await row(app, 'Teal').click({ button: 'right' })
  await app.page.getByRole('menuitem', { name: 'Delete…' }).click()
  await expectAccessiblePopup(app.page, /erased.*\.env, ready\.log.*warrant\/teal is deleted/s)
  await app.button('Delete').click()
  await expect(row(app, 'Teal')).toBeHidden()
  await expect(app.region('Overlap')).toBeHidden()
  await expect(row(app, 'Plum')).not.toHaveAccessibleDescription(/same files/)
})

test('a writing child nests under its parent, asks the user, and is merged by it', async ({ app }) => {
  const { folder } = await inRepository(
    app,
    (reply, { prompt, outputs }) => {
      if (prompt.includes('Write right'))
        return outputs.length > 0 ? reply.say('Wrote right.') : reply.exec('echo right > right.txt', escalated)
      if (outputs.length === 0) reply.call('spawn_agent', { task: 'Write right', role: 'writer' })
      else if (outputs.length === 1) reply.call('merge_agent', { agent: 1 })
      else reply.say('It is in.')
    },
    { 'README.md': 'shop\n' },
  )
  await app.send('Split the work')
  await expect(app.button('Split the work, agent needs you')).toBeVisible()
  await expect(row(app, 'Write right')).toBeVisible()

  await app.button('Agents of Split the work').click()
  await expect(row(app, 'Write right')).toBeHidden()
  await app.button('Agents of Split the work').click()

  // The folder is busy, so a new thread would keep out of it.
  await app.newThread()
  await expect(app.button('Works in: Worktree')).toBeVisible()

  await app.shortcut('overview')
  await expect(app.region('Running')).toContainText('Split the work')
  await expectAccessible(app.page)
  await app
    .region('Needs you')
    .getByRole('button', { name: /^Write right/ })
    .click()
  await app.button('Allow once').click()
  await expect(app.rows('Agent').last()).toContainText('Wrote right.')
  await app.button('Split the work', app.page.getByRole('main')).click()
  await app.answered('It is in.')
  expect(read(folder, 'right.txt')).toBe('right\n')
})

test('of two attempts the one that passes its check leads, is kept and comes home', async ({ app }) => {
  const { folder, git } = await inRepository(
    app,
    (reply, { body, outputs }) => {
      if (outputs.length > 0) return reply.say('It works.')
      reply.exec(`echo ${body.model === 'test-model' ? 42 : 41} > answer.txt`)
    },
    { 'answer.txt': '0\n' },
  )
  await setCheck(app, 'grep -q 42 answer.txt', true)
  await choosePlace(app, /^Best of N/)
  await expectAccessiblePopup(app.page, 'Start from')
  await app.button('Remove attempt 3').click()
  await app.button('Model of attempt 2: m').click()
  await app.button('test-model').click()
  await app.composer.fill('Find the answer')
  await app.composer.press('Enter')

  const cards = app.page.getByRole('main').getByRole('article')
  await expect(cards).toHaveText([/Attempt 2.*Verified.*passed.*test-model.*1 file/s, /Failing/])
  await expect(app.sidebar.getByRole('button', { name: /^Attempt \d, / })).toHaveCount(2)
  await expectAccessible(app.page, 'main')

  await app.button('Open', cards.last()).click()
  await expect(app.rows('You').first()).toHaveText('Find the answer')
  await app.page.getByRole('button', { name: /Compare$/ }).click()
  await app.button('Keep this one', cards.first()).click()

  await expect(landing(app)).toContainText(/Verified.*grep -q 42 answer\.txt must pass/)
  await landing(app)
    .getByRole('radio', { name: /^Squash/ })
    .check()
  await app.field('Commit message').fill('Record the answer')
  await app.button('Squash').click()
  await expect(row(app, 'Find the answer')).toContainText('merged')
  expect([git('log', '-1', '--format=%s'), read(folder, 'answer.txt')]).toEqual(['Record the answer\n', '42\n'])

  await app.button('Archived threads of shop').click()
  await expect(app.button('Restore Find the answer')).toHaveCount(1)
})

test('a thread that began beside uncommitted work applies its own despite a failing check', async ({ app }) => {
  const { folder } = await inRepository(app, [exec('cp draft.txt near.txt'), say('Copied.')], {
    'draft.txt': 'committed\n',
  })
  writeFileSync(join(folder, 'draft.txt'), 'uncommitted\n')

  await setCheck(app, 'test ! -e near.txt', false)
  await choosePlace(app, /^Worktree/)
  await app.send('near')
  await app.answered('Copied.')
  await app.shortcut('thread/land')
  await expect(landing(app)).toContainText('Failing')
  await app.button('Apply anyway').click()
  await expect(row(app, 'near')).toContainText('applied')
  expect(read(folder, 'near.txt')).toBe('uncommitted\n')
})
