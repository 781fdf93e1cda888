import { expect, test } from 'vitest'
import { startApp } from '../../../test/app.ts'
import { scratch } from '../../../test/scratch.ts'
import { showFolder } from './desktop-handlers.ts'
import { WindowRequests } from './host.ts'

test('a folder from the command line is offered for a grant, then shown; a notification leads to its thread', async () => {
  const files = scratch()
  const requests = new WindowRequests()
  const clicks = []
  const desktop = { requests, notify: (_notice, onClick) => void clicks.push(onClick) }
  const { engine, app, call } = await startApp(files, { host: { desktop } })

  // Asked while the page is still loading, and only the first page hears of it.
  await showFolder(engine, files.project)
  const [, offer] = requests.snapshot()
  expect(offer).toMatchObject({ type: 'desktop/folder', choice: { path: files.project } })
  expect(requests.snapshot()).toEqual([{ type: 'desktop/snapshot' }])
  expect(app.state.permissions.grants).toEqual([])

  const next = () => new Promise((resolve) => requests.listen(resolve))
  const shown = async (folder) => (await Promise.all([next(), showFolder(engine, folder)]))[0]
  const { id } = await call('project/open', { choiceId: offer.choice.id, useRepositoryRoot: false, mode: 'auto' })
  expect(await shown(files.project)).toMatchObject({ type: 'desktop/thread', thread: { id } })
  expect(await shown(files.at('~/gone'))).toEqual({
    type: 'desktop/problem',
    message: expect.stringContaining('does not exist'),
  })

  await call('desktop/notify', { threadId: id, title: 'Done', body: 'Verified' })
  const clicked = next()
  clicks[0]()
  expect(await clicked).toMatchObject({ type: 'desktop/thread', thread: { id } })

  await call('grant/revoke', { grantId: app.state.permissions.grants[0].id })
  expect(await shown(files.project)).toMatchObject({ type: 'desktop/folder' })
})
