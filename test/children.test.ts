import { expect, test, vi } from 'vitest'
import { limits } from '../src/shared/limits.ts'
import { allow, deny, escalated } from './app.ts'
import { openParallel } from './parallel.ts'

const spawn =
  (...orders) =>
  (reply) =>
    orders.forEach(([task, role]) => reply.call('spawn_agent', { task, role }))
const merge =
  (agent, more = {}) =>
  (reply) =>
    reply.call('merge_agent', { agent, ...more })

test('writers work side by side with fresh contexts, and the parent gets their receipts and merges them as its own changes', async () => {
  const { thread, script, files, outputsOf, model, call } = await openParallel()
  const bothAsked = Promise.withResolvers<void>()
  script(
    'Lead',
    'echo parent > start.txt',
    spawn(['One', 'writer'], ['Two', 'writer']),
    merge(1),
    merge(2),
    merge(2, { resolve: true }),
  )
  script(
    'One',
    async (reply) => (await bothAsked.promise, reply.exec('cat start.txt > one.txt; echo 1 > README.md')),
    (reply) => reply.say('It is verified.'),
  )
  script('Two', (reply) => (bothAsked.resolve(), reply.exec('echo 2 > README.md')))
  script('Your changes conflict', 'echo 12 > README.md')
  await thread.send('Lead')
  const turn = await thread.ended()

  const [, one, , first, conflict, resolved] = outputsOf('Lead')
  expect(one).toMatch(
    /^Agent 1 \(writer\) completed\.\nReceipt, computed by Warrant: unverified[^]*one\.txt[^]*It is verified\.$/,
  )
  expect([first, conflict, resolved]).toEqual([
    expect.stringMatching(/^Merged: README.md, one.txt/),
    expect.stringMatching(/^error: nothing was merged.*README.md/),
    expect.stringMatching(/^Merged: README.md/),
  ])
  expect(model.requests.find(({ prompt }) => prompt === 'One').text).not.toContain('Lead')
  expect(files.sh('cat README.md one.txt; git log --format=%s')).toBe('12\nparent\nfirst\n')
  expect(turn.receipt.changed).toEqual(['README.md', 'one.txt', 'start.txt'])
  expect([turn.usage.outputTokens, thread.summary().usage.outputTokens]).toEqual(
    Array(2).fill(10 * model.requests.length),
  )

  await call('undo/apply', { action: 'undo', turnId: turn.id, picked: [] })
  expect(files.sh('git status --short')).toBe('')
  script('Again', merge(1), merge(1))
  await thread.send('Again')
  await thread.ended()
  expect(outputsOf('Again').slice(-2)).toEqual([
    expect.stringMatching(/^Merged: README.md, one.txt/),
    expect.stringContaining('was merged before'),
  ])
  expect(files.read('one.txt')).toBe('parent\n')
})

test('an explorer cannot write, a read-only thread starts no writer, and children nest two deep', async () => {
  const { thread, script, files, outputsOf, model } = await openParallel()
  script('Lead', spawn(['Look', 'explorer']))
  script(
    'Look',
    'cat README.md; touch made',
    (reply) => reply.exec('true', escalated),
    spawn(['Write', 'writer']),
    spawn(['Deeper', 'explorer']),
  )
  await thread.send('Lead')
  await thread.ended()
  expect(outputsOf('Look')).toEqual([
    expect.stringMatching(/A project[^]*Read-only file system/),
    expect.stringContaining('read-only mode'),
    expect.stringContaining('only explorers'),
    expect.stringMatching(/^Agent 1 \(explorer\) completed/),
  ])
  expect(files.exists('made')).toBe(false)
  expect(model.requests.find(({ prompt }) => prompt === 'Deeper').tools).not.toContain('spawn_agent')
})

test('a child asks wherever its parent would, what it is granted is the parent’s, and a merge asks like a patch', async () => {
  const { thread, script, files, threadTitled, app, call, outputsOf } = await openParallel({ mode: 'ask' })
  files.write('~/docs/a.txt', 'a')
  script('Lead', spawn(['Look', 'explorer']), spawn(['Write', 'writer']), merge(2))
  script('Look', 'ls', (reply) => reply.call('request_access', { path: '~/docs', access: 'read', reason: 'Docs.' }))
  script('Write', 'echo new > README.md')
  await thread.send('Lead')
  const explorer = await threadTitled('Look')
  expect(await explorer.answer(allow())).toMatchObject({ kind: 'command', sandboxed: true })
  await explorer.answer(allow('thread'))
  const writer = await threadTitled('Write')
  await expect(call('thread/setMode', { threadId: writer.id, mode: 'full-access' })).rejects.toThrow('parent')
  await writer.answer(allow())
  expect(await thread.answer(deny())).toMatchObject({
    kind: 'patch',
    changes: [{ path: 'README.md', diff: '@@ -1,1 +1,1 @@\n-A project.\n+new\n' }],
  })
  await thread.ended()
  expect([outputsOf('Lead')[2], files.read('README.md')]).toEqual([expect.stringContaining('denied'), 'A project.\n'])
  expect(app.state.permissions.grants.at(-1)).toMatchObject({ path: files.at('~/docs'), threadId: thread.id })
})

test('children lose write access with their parent, and stop with it', async () => {
  const { thread, script, files, threadTitled, until, call } = await openParallel()
  script('Lead', spawn(['Write', 'writer']))
  script('Write', 'echo begun; sleep 600', 'touch made; echo tried; sleep 600')
  await thread.send('Lead')
  const child = await threadTitled('Write')
  await until(() => child.items('command_execution')[0]?.output)
  await call('thread/setMode', { threadId: thread.id, mode: 'read-only' })
  expect(await until(() => child.items('command_execution')[1]?.output.match(/[^]*tried/)?.[0])).toContain('Read-only')
  await call('turn/stop', { threadId: thread.id })
  expect([child.summary().state, thread.items('child_agent')[0].status, files.processes()]).toEqual([
    'stopped',
    'interrupted',
    [],
  ])
})

test('what children spend counts against the parent’s limit, and pauses them all', async () => {
  const config = '[model_prices]\ntest-model = { input = 10000, output = 0 }'
  const { thread, script, call, threadTitled, model } = await openParallel({ config })
  await call('thread/setSpendingLimit', { threadId: thread.id, dollars: 2.5 })
  script('Lead', spawn(['Look', 'explorer']))
  script('Look', 'echo 1', 'echo 2', 'echo 3', 'echo 4')
  await thread.send('Lead')
  expect(await thread.ended()).toMatchObject({ status: 'paused', error: expect.stringMatching(/\$3\.00/) })
  expect([(await threadTitled('Look')).summary().state, model.requests.length]).toEqual(['paused', 3])
})

test('a turn too many waits and says so, can be stopped, and a parent that waits for its child holds no place', async () => {
  vi.spyOn(limits, 'runningTurns', 'get').mockReturnValue(3)
  const { script, newThread, until, call, thread } = await openParallel()
  const [all, lead] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()]
  script(
    'Hold',
    ...Array.from({ length: limits.runningTurns }, () => (reply) => all.promise.then(() => reply.say('Done.'))),
  )
  script('Lead', (reply) => lead.promise.then(() => spawn(['Look', 'explorer'])(reply)))
  await thread.send('Lead')
  const holders = await Promise.all(Array.from({ length: limits.runningTurns - 1 }, newThread))
  for (const holder of holders) await holder.send('Hold')
  const [late, stopped] = [await newThread(), await newThread()]
  for (const each of [late, stopped]) await each.send('Late')
  await until(() => late.summary().waiting && stopped.summary().waiting)
  expect(holders.filter((holder) => holder.summary().waiting)).toEqual([])
  await call('turn/stop', { threadId: stopped.id })
  expect(stopped.summary()).toMatchObject({ state: 'stopped', waiting: false })

  lead.resolve()
  expect([(await thread.ended()).status, (await late.ended()).status]).toEqual(['completed', 'completed'])
  all.resolve()
  await Promise.all(holders.map((holder) => holder.ended()))
})

test('a rate limit that one thread meets holds back the others on that provider', async () => {
  const { script, thread, newThread, until, model, call } = await openParallel()
  script('First', (reply) =>
    reply.httpError(429, { code: 'rate_limit_exceeded', message: 'Slow down.' }, { 'retry-after': '300' }),
  )
  await thread.send('First')
  const limited = await until(() => thread.items('retry')[0])
  const other = await newThread()
  await other.send('Second')
  const held = await until(() => other.items('retry')[0])
  expect([held.attempt, held.at >= limited.at, held.cause, model.requests.length]).toEqual([0, true, limited.cause, 1])
  await call('turn/stop', { threadId: other.id })
  expect(other.summary().state).toBe('stopped')
})
