import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expectAccessible } from './fixture/accessible.ts'
import { commitAll } from './fixture/changes.ts'
import { exec, expect, say, test } from './fixture/test.ts'

const lines = (...marks) => `${marks.join('\n-\n-\n-\n')}\n`

/** Each turn puts one word of list.txt in capitals. The second also adds a file. */
async function afterTurns(app, words, more = []) {
  const command = (word) =>
    `perl -pi -e 's/${word}/${word.toUpperCase()}/' list.txt${word === 'two' ? '; echo new > added.txt' : ''}`
  const { folder, model } = await app.startInProject(
    [...words.flatMap((word) => [exec(command(word)), say(`Did ${word}.`)]), ...more],
    { files: { 'list.txt': lines('one', 'two', 'three') } },
  )
  for (const word of words) {
    await app.send(`Change ${word}`)
    await app.answered(`Did ${word}.`)
  }
  const list = join(folder, 'list.txt')
  return {
    model,
    list,
    read: () => readFileSync(list, 'utf8'),
    added: join(folder, 'added.txt'),
    dialog: app.page.getByRole('dialog'),
  }
}

test('a middle turn is undone after a preview, and redone, around the turns before and after it', async ({ app }) => {
  const { read, added, dialog } = await afterTurns(app, ['one', 'two', 'three'])
  const middle = app.rows('Receipt').nth(1)
  await app.button('Review', middle).click()
  await expect(app.page.getByRole('tabpanel', { name: 'Changes' })).toContainText('added.txt')

  await app.button('Undo', middle).click()
  await expect(dialog).toContainText(/2 files will change.*added\.txt.*list\.txt.*TWO/)
  expect(read()).toBe(lines('ONE', 'TWO', 'THREE'))
  await app.button('Undo', dialog).click()
  await expect(middle).toContainText('Undone')
  expect([read(), existsSync(added)]).toEqual([lines('ONE', 'two', 'THREE'), false])

  await app.button('Redo', middle).click()
  await app.button('Redo', dialog).click()
  await expect(app.button('Undo', middle)).toBeVisible()
  expect([read(), existsSync(added)]).toEqual([lines('ONE', 'TWO', 'THREE'), true])
})

test('a conflict that arises after the preview changes nothing, and then the rest can be undone', async ({ app }) => {
  const { list, read, added, dialog } = await afterTurns(app, ['two'])
  await app.button('Undo').click()
  await expect(dialog).toContainText('2 files will change')
  writeFileSync(list, lines('one', 'mine', 'three'))
  await app.button('Undo', dialog).click()
  await expect(app.region('Conflicts')).toContainText('list.txt')
  expect([read(), existsSync(added)]).toEqual([lines('one', 'mine', 'three'), true])
  await app.button('Undo the rest', dialog).click()
  await expect(app.rows('Receipt')).toContainText('Undone')
  expect([read(), existsSync(added)]).toEqual([lines('one', 'mine', 'three'), false])
})

test('a message is edited and retried in a new thread with the files taken back, and a refusal keeps the edit', async ({
  app,
}) => {
  const { model, list, read, dialog } = await afterTurns(app, ['one', 'two'], [say('Tried again.')])
  const edit = app.button('Edit and retry').nth(1)
  const takeBack = app.page.getByRole('radio', { name: 'Take the files back' })
  await edit.click()
  await expect(app.field('Edited message')).toHaveValue('Change two')
  await app.field('Edited message').fill('Leave two alone')
  await takeBack.check()
  await expect(dialog).toContainText('2 files will change')
  writeFileSync(list, lines('ONE', 'mine', 'three'))
  await app.button('Retry in a new thread').click()
  await expect(dialog.getByRole('alert')).toContainText('Nothing was changed')
  await app.button('Cancel').click()

  writeFileSync(list, lines('ONE', 'TWO', 'three'))
  await edit.click()
  await expect(app.field('Edited message')).toHaveValue('Leave two alone')
  await takeBack.check()
  await app.button('Retry in a new thread').click()
  await app.answered('Tried again.')
  await expect(app.rows('You')).toHaveText(['Change one', 'Leave two alone'])
  expect(read()).toBe(lines('ONE', 'two', 'three'))
  expect(model.requests.at(-1).text).not.toContain('Change two')

  await app.sidebar
    .getByRole('button', { name: /, completed$/ })
    .last()
    .click()
  await expect(app.rows('You')).toHaveText(['Change one', 'Change two'])
  await expect(app.rows('Receipt').last()).toContainText('Undone')
})

test('a fork goes on from a turn, with the later turns’ files kept or taken back', async ({ app }) => {
  const { read, dialog } = await afterTurns(app, ['one', 'two', 'three'])
  const threads = app.sidebar.getByRole('button', { name: /, completed$/ })
  await app.button('Fork from here').nth(1).click()
  await app.button('Fork').click()
  await expect(app.rows('You')).toHaveText(['Change one', 'Change two'])
  await expect(app.rows('Receipt').last()).toContainText('Ran in the original thread')
  expect(read()).toBe(lines('ONE', 'TWO', 'THREE'))

  await threads.last().click()
  await expect(app.rows('You')).toHaveCount(3)
  await app.button('Fork from here').first().click()
  await app.page.getByRole('radio', { name: 'Take the files back' }).check()
  await expect(dialog).toContainText('2 files will change')
  await expectAccessible(app.page)
  await app.button('Fork').click()
  await expect(app.rows('You')).toHaveText(['Change one'])
  await expect(threads).toHaveCount(3)
  expect(read()).toBe(lines('ONE', 'two', 'three'))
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
  const dialog = app.page.getByRole('dialog')
  await expect(app.region('Out of reach')).toContainText('data/vast')
  await expect(app.region('In git').getByRole('checkbox', { name: 'v1' })).toBeChecked()
  await app.region('Files').getByRole('checkbox', { name: 'two' }).uncheck()
  await expect(dialog).toContainText('1 file will change')
  await app.region('Uncertain').getByRole('checkbox', { name: 'mine.txt' }).check()
  await expect(dialog).toContainText('2 files will change')
  await expectAccessible(app.page)
  await app.button('Undo', dialog).click()
  await expect(app.rows('Receipt')).toContainText('Undone')
  expect([readFileSync(at('mine.txt'), 'utf8'), existsSync(at('one')), existsSync(at('two'))]).toEqual([
    'original\n',
    false,
    true,
  ])
  expect(git('tag')).toContain('v1')
})
