import { openSection } from './fixture/settings.ts'
import { expect, onDesktop, say, test } from './fixture/test.ts'

test.skip(onDesktop, 'Only a served page has a socket and a token.')

test('a dropped connection keeps the message, and the page catches up by itself', async ({ app }) => {
  let online = true
  let socket
  await app.page.routeWebSocket(/\/socket/, (route) => {
    socket = route
    return online ? route.connectToServer() : route.close()
  })
  const later = Promise.withResolvers()
  await app.startInProject([
    (reply) => later.promise.then(() => reply.say('Said while you were away.')),
    say('Got it.'),
  ])
  await app.send('First')

  online = false
  await socket.close()
  await expect(app.region('Connection lost')).toBeVisible()
  later.resolve()
  online = true
  await app.answered('Said while you were away.')
  await expect(app.region('Connection lost')).toBeHidden()

  online = false
  await socket.close()
  await app.composer.fill('Second')
  await app.composer.press('Enter')
  await expect(app.page.getByRole('alert')).toContainText('connection')
  await expect(app.composer).toHaveValue('Second')
  online = true
  await expect(app.region('Connection lost')).toBeHidden()
  await app.composer.press('Enter')
  await app.answered('Got it.')
})

test('whatever was typed outlasts a crash and another port, and what an earlier version left in the browser is taken over', async ({
  app,
}) => {
  await app.startInProject([(reply) => reply.call('remember', { scope: 'project', text: 'Push to main.' })])
  await app.send('Remember it')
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

  await app.host.crash()
  app.host.address = undefined
  await app.host.start(app.env)
  await app.sidebar.getByRole('button', { name: /^Remember it/ }).click()
  await expect(app.composer).toHaveValue('Half a thought')
  await expect(app.page.getByText('a.log')).toBeVisible()
  await expect(app.rows('Decision')).toContainText('You had typed: “No, because”')
  await app.inspect('Notes')
  await expect(app.field('Note')).toHaveValue('Half a note')
  await openSection(app, 'Instructions')
  await expect(app.field('Your instructions')).toHaveValue('Be brief')
})

test('the token leaves the address, and a stale one is called that', async ({ app }) => {
  await app.start()
  expect(app.page.url()).not.toContain('token')
  await app.page.reload()
  await expect(app.sidebar).toBeVisible()

  await app.host.quit()
  await app.host.serve(app.env)
  const banner = app.region('This page’s token is missing or wrong')
  await expect(banner).toBeVisible()
  await app.page.goto(app.host.address)
  await expect(banner).toBeHidden()
  await expect(app.sidebar).toBeVisible()
})
