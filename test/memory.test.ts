import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { expect, test } from 'vitest'
import { openProject } from './app.ts'

setFlagsFromString('--expose-gc')
const collect = runInNewContext('gc')

const freed = (reference) =>
  expect.poll(() => (collect(), !reference.deref()), { timeout: 60_000, interval: 250 }).toBe(true)

test('a turn is freed once the command that it left running has ended, and a thread once it is archived', async () => {
  const { turn, thread, call, engine, files, until } = await openProject()
  let changes
  const tracker = engine.trackers.of(files.project)
  const join = tracker.join.bind(tracker)
  tracker.join = (turnChanges) => {
    changes = new WeakRef(turnChanges)
    join(turnChanges)
  }
  await turn([(reply) => reply.exec('echo more >> README.md; sleep 600', { yield_time_ms: 250 })])
  const { id: terminalId } = await until(() => thread.view.state.terminals[0])
  await call('terminal/close', { terminalId })
  await freed(changes)

  const runtime = new WeakRef(engine.threads.runtime(thread.id))
  await call('thread/archive', { threadId: thread.id })
  await freed(runtime)
})
