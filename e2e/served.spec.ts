import { expectAccessible } from './fixture/accessible.ts'
import { expect, held, onDesktop, say, test } from './fixture/test.ts'

test.skip(onDesktop, 'Only a served page has a socket and a token.')

test('whatever was typed outlasts a dropped connection, a crash, a stale token and another port', async ({ app }) => {
  let online = true
  let socket
  await app.page.routeWebSocket(/\/socket/, (route) => {
    socket = route
    return online ? route.connectToServer() : route.close()
  })
  await app.startInProject([])
  expect(app.page.url()).not.toContain('token')

  await test.step('the page catches up by itself, and keeps a message that it could not send', async () => {
    const later = held(say('Said while you were away.'))
    await app.send('First', later.step)
    online = false
    await socket.close()
    await expect(app.region('Connection lost')).toBeVisible()
    await expectAccessible(app.page)
    later.release()
    await app.composer.fill('Remember it')
    await app.composer.press('Enter')
    await expect(app.page.getByRole('alert')).toContainText('connection')
    await expect(app.composer).toHaveValue('Remember it')

    online = true
    await app.answered('Said while you were away.')
    await expect(app.region('Connection lost')).toBeHidden()
    app.script.push((reply) => reply.call('remember', { scope: 'project', text: 'Push to main.' }))
    await app.composer.press('Enter')
  })

  await test.step('a reload keeps a half-typed answer, and takes over what an earlier version left', async () => {
    await app.button('Deny…').click()
    await app.field('Message to the model').fill('No, because')
    await app.page
      .locator('input[type=file]')
      .setInputFiles({ name: 'a.log', mimeType: 'text/plain', buffer: Buffer.from('x') })
    await app.composer.fill('Half a thought')
    await app.inspect('Notes')
    await app.button('Add a note').first().click()
    await app.field('Note').fill('Half a note')
    await app.page.evaluate(() => {
      const edit = { text: 'Be brief', was: '' }
      localStorage.setItem('instructions-edit', JSON.stringify({ state: { edit } }))
    })
    await app.page.reload()
    await expect(app.field('Message to the model')).toHaveValue('No, because')
    await expect(app.field('Message to the model')).not.toBeFocused()
  })

  await test.step('after a crash the old token is called stale', async () => {
    await app.host.crash()
    await app.host.serve(app.env)
    const banner = app.region('This page’s token is missing or wrong')
    await expect(banner).toBeVisible()
    await app.page.goto(app.host.address)
    await expect(banner).toBeHidden()
    await expect(app.sidebar).toBeVisible()
  })

  await test.step('on another port, where the browser has kept nothing, all is there', async () => {
    await app.close()
    await app.host.serve(app.env, '0')
    await app.host.load()
    await app.sidebar.getByRole('button', { name: /^First/ }).click()
    await expect(app.composer).toHaveValue('Half a thought')
    await expect(app.page.getByText('a.log')).toBeVisible()
    await expect(app.rows('Decision')).toContainText('You had typed: “No, because”')
    await app.inspect('Notes')
    await expect(app.field('Note')).toHaveValue('Half a note')
    await app.settings('Instructions')
    await expect(app.field('Your instructions')).toHaveValue('Be brief')
  })
})
