import { execFileSync } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { escalated, exec, expect, say, test } from './fixture/test.ts'

test('the grant dialog says what is granted, warns of a broad folder, and offers the repository', async ({ app }) => {
  const repository = app.folder('shop', { 'web/index.html': '' })
  execFileSync('git', ['init', '--quiet', repository], { env: app.env })
  await app.start()
  const dialog = app.page.getByRole('dialog', { name: 'Grant this folder?' })

  await app.host.chooseFolder(app.button('Open folder…'), app.home)
  await expect(dialog).toContainText(/home folder/i)
  await app.button('Cancel').click()
  await expect(app.sidebar.getByRole('region')).toHaveCount(0)

  await app.host.chooseFolder(app.button('Open folder…'), join(repository, 'web'))
  await expect(dialog.getByRole('radio', { name: /^Auto/ })).toBeChecked()
  await expect(dialog.getByRole('listitem')).toContainText([
    'toolchains on your PATH',
    'This folder',
    'None without asking',
  ])
  await dialog.getByRole('radio', { name: 'The whole repository' }).check()
  await dialog.getByRole('radio', { name: 'Read only' }).check()
  await expect(dialog).toContainText('None of your files.')
  await app.button('Grant and open').click()

  await expect(app.region('shop')).toContainText('read only')
  await expect(app.button('Mode: Read only')).toBeVisible()
  await expect((await app.settings('Folders')).getByRole('code')).toHaveText([repository])
})

test('the model asks for a folder, gets it for one thread, and loses it when it is revoked', async ({ app }) => {
  const notes = app.folder('notes', { 'plan.txt': 'the hidden plan' })
  const read = exec(`cat ${notes}/plan.txt`)
  const ask = (reply) => reply.call('request_access', { path: notes, access: 'read', reason: 'The plan is there.' })
  const { model } = await app.startInProject([read, ask, read, say('Read it.'), read, say('It is gone.')])
  await app.send('Read the plan')
  await expect(app.approval).toContainText(notes)
  await expect(app.approval).toContainText('The plan is there.')
  await app.button('Allow for this thread').click()
  await app.answered('Read it.')

  const grant = (await app.settings('Folders')).getByRole('listitem').filter({ hasText: notes })
  await expect(grant).toContainText(/Only in “Read the plan”.*read only/)
  await app.button('Revoke', grant).click()
  await expect(grant).toBeHidden()
  await app.button('Done').click()
  await app.send('Again')
  await app.answered('It is gone.')
  expect(model.requests.at(-1).outputs.map((output) => output.includes('the hidden plan'))).toEqual([
    false,
    false,
    true,
    false,
  ])
})

test('when the sandbox stops a command, the grant that would help is offered', async ({ app }) => {
  const notes = app.folder('notes', { 'plan.txt': '' })
  const write = exec(`touch ${notes}/new.txt`)
  await app.startInProject([write, say('It was blocked.'), write, say('Written.')])
  await app.host.chooseFolder(app.button('Add folder…', await app.settings('Folders')), notes)
  await app.button('Grant').click()
  await expect(app.region('Folders').getByRole('listitem').filter({ hasText: notes })).toContainText('read only')
  await app.button('Done').click()

  await app.send('Add a note')
  await app.answered('It was blocked.')
  expect(existsSync(join(notes, 'new.txt'))).toBe(false)
  await app.button('Grant for this thread').click()
  await expect(app.rows('Command')).toContainText('Granted')
  await app.send('Try again')
  await app.answered('Written.')
  expect(existsSync(join(notes, 'new.txt'))).toBe(true)
})

test('revoking a project’s folder ends its running command, and the folder can be opened again', async ({ app }) => {
  const { folder } = await app.startInProject([exec('sleep 600', { yield_time_ms: 250 }), say('It is running.')])
  await app.send('Start it')
  await app.answered('It is running.')
  await expect(app.button('Terminal, 1 running')).toBeVisible()

  await app.button('Revoke', await app.settings('Folders')).click()
  await expect(app.region('shop', app.sidebar)).toContainText('revoked')
  await app.button('Done').click()
  await expect(app.rows('Command')).toContainText(/exit \d|interrupted/)

  await app.host.chooseFolder(app.button('Open the folder again…'), folder)
  await app.button('Grant and open').click()
  await expect(app.region('shop', app.sidebar)).toContainText('read and write')
  await expect(app.button('Start it, completed')).toBeVisible()
})

test('a deny rule added in the settings stops a command without asking', async ({ app }) => {
  const { folder } = await app.startInProject([exec('touch made.txt'), say('I may not.')])
  const rules = await app.settings('Rules')
  await rules.getByLabel('Effect').selectOption('Deny')
  await rules.getByRole('textbox').fill('touch')
  await app.button('Add rule').click()
  await expect(rules.getByRole('listitem')).toContainText(['Deny touch'])
  await app.button('Done').click()

  await app.send('Make it')
  await app.answered('I may not.')
  await expect(app.rows('Decision')).toContainText('A rule denied')
  expect(existsSync(join(folder, 'made.txt'))).toBe(false)
})

test('a project’s own rules count only once trusted, and only until they change', async ({ app }) => {
  const outside = join(app.home, 'outside.txt')
  const touch = exec(`touch ${outside}`, escalated)
  const { folder } = await app.startInProject([touch, say('Not yet.'), touch, say('Touched.'), touch], {
    files: { '.warrant/rules.toml': 'allow_outside = ["touch"]\n' },
  })
  const banner = app.region('This project has its own rules')
  await expect(banner).toContainText('Allow outside the sandbox touch')
  await app.send('Before trust')
  await app.button('Deny…').click()
  await app.button('Deny').click()
  await app.answered('Not yet.')

  await app.button('Trust these rules').click()
  await expect(banner).toBeHidden()
  await app.send('With trust')
  await app.answered('Touched.')
  expect(existsSync(outside)).toBe(true)

  writeFileSync(join(folder, '.warrant/rules.toml'), 'allow_outside = ["touch", "cp"]\n')
  await app.send('After a change')
  await expect(app.approval).toBeVisible()
  await expect(banner).toContainText('Allow outside the sandbox cp')
  await app.button('Ignore').click()
  await expect(banner).toBeHidden()
  await expect(await app.settings('The project’s own rules')).toContainText('Ignored.')
})
