import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expectAccessiblePopup } from './fixture/accessible.ts'
import { commitAll } from './fixture/changes.ts'
import { exec, expect, say, test } from './fixture/test.ts'

const lines = (...marks) => `${marks.join('\n-\n-\n-\n')}\n`

test('turns are undone, redone, retried and forked, around each other and the user’s edits', async ({ app }) => {
  const { folder, model } = await app.startInProject([], { files: { 'list.txt': lines('one', 'two') } })
  const { dialog } = app
  const [list, added] = [join(folder, 'list.txt'), join(folder, 'added.txt')]
  const read = () => readFileSync(list, 'utf8')
  const capitalise = (word) => exec(`perl -pi -e 's/${word}/${word.toUpperCase()}/' list.txt`)
  const takeBack = app.page.getByRole('radio', { name: 'Take the files back' })
  const threads = app.sidebar.getByRole('button', { name: /, completed$/ })
  await app.turn('Change one', [capitalise('one')], 'Did one.')
  await app.turn('Change two', [capitalise('two'), exec('echo new > added.txt')], 'Did two.')
  await app.turn('Anything else?', [], 'No.')
  const middle = app.rows('Receipt').nth(1)

  await test.step('a middle turn is reviewed, and its undo previewed', async () => {
    await app.button('Review', middle).click()
    await expect(app.page.getByRole('tabpanel', { name: 'Changes' })).toContainText('added.txt')
    await app.button('Close the pane').click()

    await app.button('Undo', middle).click()
    await expect(dialog).toContainText(/2 files will change.*added\.txt.*list\.txt.*TWO/)
    await app.button('Cancel', dialog).click()
  })

  await test.step('a refusal keeps an edited message, which is then retried in a new thread, and the turn is redone', async () => {
    app.script.push(say('Tried again.'))
    const edit = app.button('Edit and retry').nth(1)
    await edit.click()
    await expect(app.field('Edited message')).toHaveValue('Change two')
    await app.field('Edited message').fill('Leave two alone')
    await takeBack.check()
    await expectAccessiblePopup(app.page, '2 files will change')
    writeFileSync(list, lines('ONE', 'mine'))
    await app.button('Retry in a new thread').click()
    await expect(dialog.getByRole('alert')).toContainText('Nothing was changed')
    await app.button('Cancel').click()

    writeFileSync(list, lines('ONE', 'TWO'))
    await edit.click()
    await expect(app.field('Edited message')).toHaveValue('Leave two alone')
    await takeBack.check()
    await app.button('Retry in a new thread').click()
    await app.answered('Tried again.')
    await expect(app.rows('You')).toHaveText(['Change one', 'Leave two alone'])
    expect(read()).toBe(lines('ONE', 'two'))
    expect(model.requests.at(-1).text).not.toContain('Change two')

    await threads.last().click()
    await expect(app.rows('You')).toHaveCount(3)
    await expect(middle).toContainText('Undone')
    await app.button('Redo', middle).click()
    await app.button('Redo', dialog).click()
    await expect(app.button('Undo', middle)).toBeVisible()
    expect([read(), existsSync(added)]).toEqual([lines('ONE', 'TWO'), true])
  })

  await test.step('a conflict that arises after the preview changes nothing, and the rest can be undone', async () => {
    await app.button('Undo', middle).click()
    await expect(dialog).toContainText('2 files will change')
    writeFileSync(list, lines('ONE', 'mine'))
    await app.button('Undo', dialog).click()
    await expect(app.region('Conflicts')).toContainText('list.txt')
    expect([read(), existsSync(added)]).toEqual([lines('ONE', 'mine'), true])
    await app.button('Undo the rest', dialog).click()
    await expect(middle).toContainText('Undone')
    expect([read(), existsSync(added)]).toEqual([lines('ONE', 'mine'), false])
  })

  await test.step('a fork goes on from a turn', async () => {
    await app.button('Fork from here').first().click()
    await expectAccessiblePopup(app.page, 'Fork')
    await app.button('Fork').click()
    await expect(app.rows('You')).toHaveText(['Change one'])
    await expect(app.rows('Receipt')).toContainText('Ran in the original thread')
    await expect(threads).toHaveCount(3)
    expect(read()).toBe(lines('ONE', 'mine'))
  })
})

test('a file too large to keep is asked for, and an undo takes only what is ticked, in files and in git', async ({
  app,
}) => {
  const at = (name) => join(app.home, 'shop', name)
  const editMeanwhile = (reply) => {
    writeFileSync(at('mine.txt'), 'edited\n')
    reply.say('Serving.')
  }
  const { folder } = await app.startInProject(
    [
      exec('touch one two; echo more >> data/vast; git tag -d v1'),
      exec('sleep 600', { yield_time_ms: 250 }),
      editMeanwhile,
    ],
    {
      files: { 'mine.txt': 'original\n', '.gitignore': 'data\n', 'data/vast': Buffer.alloc(17 << 20) },
      top: 'storage_limit_mb = 64',
    },
  )
  const git = commitAll(app, folder)
  git('tag', 'v1')
  await app.send('Serve it')
  await expect(app.approval).toContainText(/vast.*17 MB/)
  await expect(app.rows('Command')).toContainText('not started')
  await app.button('Allow for this turn').click()
  await app.answered('Serving.')
  await app.button('Undo').click()
  const { dialog } = app
  await expect(app.region('Out of reach')).toContainText('data/vast')
  await expect(app.region('In git').getByRole('checkbox', { name: 'v1' })).toBeChecked()
  await app.region('Files').getByRole('checkbox', { name: 'two' }).uncheck()
  await expect(dialog).toContainText('1 file will change')
  await app.region('Uncertain').getByRole('checkbox', { name: 'mine.txt' }).check()
  await expectAccessiblePopup(app.page, '2 files will change')
  await app.button('Undo', dialog).click()
  await expect(app.rows('Receipt')).toContainText('Undone')
  expect([readFileSync(at('mine.txt'), 'utf8'), existsSync(at('one')), existsSync(at('two'))]).toEqual([
    'original\n',
    false,
    true,
  ])
  expect(git('tag')).toContain('v1')
})
