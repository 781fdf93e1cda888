import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expectAccessible, expectAccessiblePopup } from './fixture/accessible.ts'
import { exec, expect, say, test } from './fixture/test.ts'

const KEY = 'dummy-value-4242-abcdefgh'

test('a host, a folder and a secret are granted when they are needed, and taken back in the settings', async ({
  app,
}) => {
  const site = await app.site('from the site')
  const notes = app.folder('notes', { 'plan.txt': 'the hidden plan' })
  const docs = app.folder('docs')
  const { model } = await app.startInProject([], { files: { '.env': `PORT=3000\nPAYMENT_KEY=${KEY}\n` } })
  const download = exec(`curl -sSf --noproxy '' -x "$HTTP_PROXY" ${site.url}`)
  const read = exec(`cat .env ${notes}/plan.txt`)
  const lastOutput = () => model.requests.at(-1).outputs.at(-1)
  const grantOf = (path) => app.region('Folders').getByRole('listitem').filter({ hasText: path })

  await test.step('a host is asked for while the command waits, and a folder by the model', async () => {
    const ask = (reply) => reply.call('request_access', { path: notes, access: 'read', reason: 'The plan is there.' })
    await app.send('Read the plan', download, ask, read, say('Read it.'))
    await expect(app.approval).toContainText(site.host)
    await expect(app.approval).toContainText('a service on your own computer')
    expect(site.asked).toEqual([])
    await app.button('Always allow').click()

    await expect(app.approval).toContainText(notes)
    await expect(app.approval).toContainText('The plan is there.')
    await app.button('Allow for this thread').click()
    await app.answered('Read it.')
    expect(site.asked).toHaveLength(1)
    expect(lastOutput()).toContain('the hidden plan')
    expect(lastOutput()).not.toContain(KEY)
  })

  await test.step('the timeline says that a value was hidden, and its file is revealed', async () => {
    await app.button('Reveal .env', app.rows('Hidden values')).click()
    await expectAccessiblePopup(app.page, 'PAYMENT_KEY')
    await app.button('Reveal').click()
    await expect(app.rows('Hidden values')).toContainText('Hide again')
  })

  await test.step('the settings take all three back, and add a folder', async () => {
    await app.settings('shop')
    const [hosts, secrets] = [app.region('Hosts'), app.region('Secrets')]
    await expect(hosts).toContainText(site.host)
    await expect(grantOf(notes)).toContainText(/Only in “Read the plan”.*read only/)
    await expectAccessible(app.page, '[role=tabpanel]')

    await app.button('Revoke', hosts).click()
    await expect(hosts).not.toContainText(site.host)
    await app.button('Revoke', grantOf(notes)).click()
    await expect(grantOf(notes)).toBeHidden()
    await app.button('Hide again: .env', secrets).click()
    await expect(app.button('Reveal .env', secrets)).toBeVisible()
    await app.host.chooseFolder(app.button('Add folder…'), docs)
    await app.button('Grant').click()
    await expect(grantOf(docs)).toContainText('read only')
    await app.button('Done').click()
  })

  await test.step('when the sandbox stops a command, the grant that would help is offered', async () => {
    const write = exec(`touch ${docs}/new.txt`)
    await app.turn('Add a page', [write], 'It was blocked.')
    expect(existsSync(join(docs, 'new.txt'))).toBe(false)
    await app.button('Grant for this thread', app.rows('Command').last()).click()
    await expect(app.rows('Command').last()).toContainText('Granted')
    await app.turn('Try again', [write], 'Written.')
    expect(existsSync(join(docs, 'new.txt'))).toBe(true)
  })
})
