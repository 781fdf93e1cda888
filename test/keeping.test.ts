import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { allow, deny, openProject, startApp } from './app.ts'

test('what was typed outlasts the engine, and goes with its thread, also when the deletion was cut off', async () => {
  const { turn, thread, newThread, call, files, engine, close } = await openProject()
  const { id: turnId } = await turn(['echo walrus > made'])
  const other = await newThread()
  const ofThread = [`draft:${thread.id}`, `edited-message:${turnId}`, `denial:${thread.view.state.items[0].id}`]
  const others = [`draft:${other.id}`, 'instructions:app']
  for (const key of [...ofThread, ...others]) await call('draft/save', { key, text: 'Half a' })
  await expect(call('draft/save', { key: 'nonsense', text: '' })).rejects.toThrow('key')
  expect(await call('draft/list')).toHaveLength(5)
  engine.store.erasures.add(thread.id)
  await close()

  const again = await startApp(files)
  await again.until(() => !again.app.state.threads.some(({ id }) => id === thread.id))
  await again.call('draft/save', { key: ofThread[0], text: 'Late' })
  expect(await again.call('draft/list')).toEqual(others.map((key) => ({ key, text: 'Half a' })))
  await again.engine.store.erasures.scrub()
  await again.close()
  expect([readdirSync(files.at('~/.warrant/threads')), files.read('~/.warrant/warrant.db').includes('walrus')]).toEqual(
    [[], false],
  )
})

test('the cap and clearing name the undos that they take, and a turn that lost its snapshot says so', async () => {
  const { thread, turn, call, files } = await openProject()
  const undo = ({ id: turnId }) => call('undo/apply', { action: 'undo', turnId, picked: ['noise'] })
  const oldest = await turn(['head -c 200000 /dev/urandom > noise; seq 150000'])
  for (let n = 0; n < 6; n++) await turn(['head -c 200000 /dev/urandom > noise'])
  // The logs of a thread stay until its turn has been cleared away.
  await expect
    .poll(() => call('storage/preview', { action: 1 }), { timeout: 30_000 })
    .toEqual([
      { project: 'project', title: 'Do the task.', turns: 2, logs: expect.toSatisfy((bytes) => bytes > 900_000) },
    ])

  const after = await call('storage/setCap', { megabytes: 1 })
  expect(after.logs).toBeLessThan(10_000)
  expect(files.read('~/.warrant/config.toml')).toContain('storage_limit_mb = 1')
  expect(thread.view.state.turns.map((each) => each.undo).join()).toBe('gone,gone,ready,ready,ready,ready,ready')
  await expect(undo(oldest)).rejects.toThrow('cleared')
  const itemId = thread.items('command_execution')[0].id
  expect(await call('command/output', { itemId, offset: 0 })).toMatchObject({ cleared: true })
  await undo(thread.view.state.turns.at(-1))

  expect(await call('storage/preview', { action: 'snapshots' })).toMatchObject([{ turns: 5, logs: 0 }])
  await call('storage/clear', { what: 'snapshots' })
  expect(thread.view.state.turns.every((each) => each.undo === 'gone')).toBe(true)
  await undo(await turn(['touch after']))
  expect(files.exists('after')).toBe(false)
})

test('a note for the project is kept only if the user agrees, and stays the thread’s where nobody can', async () => {
  const remember = (text) => (reply) => reply.call('remember', { text, scope: 'project' })
  const { turn, thread } = await openProject({ mode: 'full-access' })
  const ended = turn([remember('Push to main.'), remember('Use tabs.')])
  expect(await thread.answer(deny('Never.'))).toEqual({ kind: 'note', text: 'Push to main.' })
  await thread.answer(allow())
  expect((await ended).outputs).toEqual([expect.stringContaining('says: Never.'), 'Noted.'])
  expect(thread.view.state.notes).toMatchObject([{ text: 'Use tabs.', threadId: null }])

  const headless = await openProject({ host: { attended: false } })
  await headless.turn([remember('Use tabs.')])
  expect(headless.thread.view.state.notes).toMatchObject([{ threadId: headless.thread.id }])
})
