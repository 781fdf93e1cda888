import { expect, test } from 'vitest'
import { startApp } from '../../../test/app.ts'
import { startModel } from '../../../test/model-server.ts'
import { scratch } from '../../../test/scratch.ts'
import { UsageError } from '../../shared/errors.ts'
import { clientOf } from './client.ts'
import { layersOf } from './settings-flags.ts'
import { findThread, followTurn, openThread } from './thread.ts'

async function headless(options = {}) {
  const files = scratch()
  const { engine } = await startApp(files, { host: { attended: false }, ...options })
  const client = clientOf(engine)
  /** As if it had had a turn at that time. */
  async function usedThread(folder, updatedAt, flags = {}) {
    engine.warrantHome.layers.settings = layersOf(flags).settings
    const { thread } = await openThread(client, undefined, { cd: files.at(folder), ...flags })
    return engine.store.threads.update(thread.id, { state: 'completed', updatedAt })
  }
  return { files, client, usedThread }
}

test("--last is the folder's latest thread or else the project's, and a run's flags do not stay with it", async () => {
  const { files, client, usedThread } = await headless()
  files.sh('mkdir a b')
  await usedThread('a', 1)
  const inA = await usedThread('a', 2, { sandbox: 'danger-full-access', check: ['true'] })
  const inB = await usedThread('b', 3)
  const latest = (folder) => findThread(client, true, files.at(folder))
  expect([await latest('a'), await latest('.')]).toEqual([inA.id, inB.id])

  expect(inA).toMatchObject({ mode: 'full-access', checks: { commands: ['true'] } })
  const { call } = await startApp(files)
  expect(await call('thread/read', { threadId: inA.id })).toMatchObject({ mode: 'auto', checks: null })
})

test('a thread that cannot be opened names the cause, as wrong usage where an argument is at fault', async () => {
  const { files, client, usedThread } = await headless()
  const refusal = (resume, folder, flags = {}) =>
    openThread(client, resume, { cd: files.at(folder), ...flags }).catch(
      (error) => `${error instanceof UsageError ? 'usage' : 'failure'}: ${error.message}`,
    )
  expect(await refusal(undefined, 'nowhere')).toMatch(/^failure: .*nowhere does not exist/)
  expect(await refusal(undefined, '~')).toMatch(/^failure: .*home folder/)
  expect(await refusal(true, '.')).toMatch(/^failure: .*no thread in/)
  expect(await refusal('unknown', '.')).toMatch(/^failure: .*no thread unknown/)
  expect(await refusal('a/b', '.')).toMatch(/^usage: .*not a thread's id/)
  const { id } = await usedThread('.', 1)
  expect(await refusal(id, '..')).toMatch(/^usage: .*is outside it/)
  expect(await refusal(id, '.', { worktree: true })).toMatch(/^usage: Only a new thread/)
})

test('an unreachable server fails the turn, and a malformed config keeps it from starting', async () => {
  const model = await startModel([])
  model.close()
  const { files, client } = await headless({ baseUrl: model.url, model: 'test-model' })
  const { thread } = await openThread(client, undefined, { cd: files.project })
  const { ended } = await followTurn(client, thread)
  const start = () => client.call('turn/start', { threadId: thread.id, text: 'Go.' })
  await start()
  expect(await ended).toMatchObject({ status: 'failed', error: expect.stringMatching(/nothing is listening/) })
  files.write('~/.warrant/config.toml', '# Mine\nmodel = \n')
  await expect(start()).rejects.toThrow(/config\.toml, line 2/)
})
