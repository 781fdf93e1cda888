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
