import { expect, onTestFinished, test } from 'vitest'
import { startApp } from '../../../test/app.ts'
import { scratch } from '../../../test/scratch.ts'
import { headlessMethods } from '../../shared/headless-methods.ts'
import { connectClient } from './client.ts'

const opening = (folder) => ({ folder, otherFolders: [], worktree: false })

test("a window is refused every method of the command line's, and so can grant no path by sending it", async () => {
  const files = scratch()
  const { call, engine } = await startApp(files)
  const values = {
    ...opening(files.project),
    threadId: 't',
    turnId: 't',
    subscription: 's',
    limit: 1,
    archived: false,
    anyway: true,
  }
  for (const [name, { params }] of Object.entries(headlessMethods)) {
    await expect(call(name, params.strip().parse(values)), name).rejects.toThrow('Only the command line')
  }
  expect([engine.permissions.isGranted(files.project), engine.store.projects.all()]).toEqual([false, []])
})

test('a command that follows a thread misses none of its events, however large, and hears no other thread', async () => {
  const files = scratch()
  const { call, engine } = await startApp(files, { host: { attended: false } })
  const { thread } = await call('headless/openThread', opening(files.project))
  const heard = []
  const client = connectClient(engine, ({ event }) => heard.push(event.itemId))
  onTestFinished(() => client.close())
  await client.call('headless/follow', { subscription: 's', threadId: thread.id })
  const delta = (itemId) => ({ type: 'item/delta', itemId, text: 'x'.repeat(2_000_000) })
  engine.store.feed.thread(thread.id, delta('a'))
  engine.store.feed.thread('other', delta('b'))
  engine.store.feed.thread(thread.id, delta('c'))
  expect(heard).toEqual(['a', 'c'])
})
