import { renameSync } from 'node:fs'
import { expect, test } from 'vitest'
import { limits } from '../src/shared/limits.ts'
import { withEarlierItems } from '../src/shared/reducers.ts'
import { escalated, openProject, startApp } from './app.ts'

test('three threads run at once, and stopping one leaves the others alone', async () => {
  const { files, model, thread, newThread, call, until } = await openProject()
  const threads = [thread, await newThread(), await newThread()]
  const wait = (reply, { prompt }) =>
    reply.exec(`echo in-${prompt}; until test -e go; do sleep 0.02; done; touch ${prompt}`, { yield_time_ms: 60_000 })
  model.steps.push(wait, wait, wait)
  await Promise.all(threads.map((each, n) => each.send(`t${n}`)))
  await until(() => threads.every((each) => each.items('command_execution')[0]?.output))

  await call('turn/stop', { threadId: threads[1].id })
  expect(threads.map((each) => each.summary().state)).toEqual(['running', 'stopped', 'running'])
  files.write('go', '')
  await Promise.all(threads.map((each) => each.ended()))
  expect(['t0', 't1', 't2'].map(files.exists)).toEqual([true, false, true])
  expect(threads.map((each) => each.items('command_execution'))).toMatchObject([
    [{ output: 'in-t0\n', status: 'completed' }],
    [{ output: 'in-t1\n', status: 'interrupted' }],
    [{ output: 'in-t2\n', status: 'completed' }],
  ])
})

test('text streams as deltas, a late subscriber gets what it missed, and Stop keeps it', async () => {
  const { model, thread, watchThread, call, until } = await openProject()
  let message
  model.steps.push((reply) => {
    message = reply.hold('Half ')
    return reply.closed
  })
  await thread.send()
  await until(() => thread.items('agent_message')[0]?.text === 'Half ')
  const late = await watchThread(thread.id)
  message.write('more')
  await until(() => late.items('agent_message')[0].text === 'Half more')
  await call('turn/stop', { threadId: thread.id })
  expect(late.items('agent_message')).toMatchObject([{ text: 'Half more', status: 'interrupted' }])
  expect(late.view.state).toEqual(thread.view.state)
})

test('quitting interrupts a turn and withdraws its question, and Continue goes on after a restart', async () => {
  const { files, model, thread, close } = await openProject()
  model.steps.push((reply) => reply.exec('touch ran', escalated))
  await thread.send()
  await thread.question()
  await close()

  const { app, call, watchThread } = await startApp(files)
  const again = await watchThread(thread.id)
  expect([app.state.approvals, again.summary().state, again.items('approval')[0].status]).toEqual([
    [],
    'interrupted',
    'interrupted',
  ])
  await call('turn/continue', { threadId: thread.id })
  expect(await again.ended()).toMatchObject({ status: 'completed' })
  expect([files.exists('ran'), model.requests.at(-1).outputs]).toEqual([
    false,
    [expect.stringContaining('before this call ran')],
  ])
})

test('a message that is refused stores nothing, and one whose turn fails is kept, with the failure named', async () => {
  const { files, thread, turn, call } = await openProject()
  await expect(thread.send(' \n')).rejects.toThrow('empty')
  await expect(thread.send('x'.repeat(limits.message + 1))).rejects.toThrow('1 MB')
  await expect(call('turn/continue', { threadId: thread.id })).rejects.toThrow('nothing to continue')
  renameSync(files.project, files.at('../moved'))
  await expect(thread.send()).rejects.toThrow('project is missing')
  expect([thread.view.state.items, thread.summary().state]).toEqual([[], 'new'])

  renameSync(files.at('../moved'), files.project)
  const spent = (reply) => reply.httpError(429, { code: 'insufficient_quota', message: 'Pay up.' })
  expect(await turn([spent], { text: 'Keep me.' })).toMatchObject({
    status: 'failed',
    error: expect.stringMatching(/quota.*Pay up/),
  })
  expect(thread.items('user_message')).toMatchObject([{ text: 'Keep me.' }])
})

test('a snapshot is one page, and earlier items and threads are fetched in pages', async () => {
  const { thread, turn, call, watchThread, projectId, files } = await openProject()
  await turn([(reply) => Array.from({ length: 150 }, (_, n) => reply.say(`Message ${n}`))])
  await turn([])
  const { state } = (await watchThread(thread.id)).view
  expect([state.items.length, state.hasEarlier]).toEqual([limits.itemsPerPage, true])
  const earlier = await call('thread/items', { threadId: thread.id, before: state.items[0].position })
  expect(withEarlierItems(state, earlier)).toEqual(thread.view.state)

  await call('thread/update', { threadId: thread.id, unread: false })
  for (let n = 0; n < limits.threadsPerPage + 5; n++) await call('thread/create', { projectId })
  const { threads } = (await startApp(files)).app.state
  const older = await call('thread/list', { after: threads.at(-1).id })
  expect([threads.length, older.length, older.at(-1).id]).toEqual([limits.threadsPerPage, 6, thread.id])
})

test("the user's shell runs in the thread's folder, keeps its contents and can be closed", async () => {
  const { files, thread, call, until, watchTerminal } = await openProject()
  const terminalId = await call('terminal/open', { threadId: thread.id, cols: 200, rows: 24 })
  const screen = await watchTerminal(terminalId)
  await call('terminal/resize', { terminalId, cols: 150, rows: 40 })
  await call('terminal/write', { terminalId, data: 'echo "[$PWD $(stty size)]"\r' })
  await until(() => screen.state.includes(`[${files.project} 40 150]`))
  expect((await watchTerminal(terminalId)).state).toContain(`[${files.project} 40 150]`)
  await call('terminal/close', { terminalId })
  await until(() => thread.view.state.terminals.length === 0)
  await expect(call('terminal/write', { terminalId, data: 'x' })).rejects.toThrow('has ended')
})

test('the user types a password into a command, and neither the model nor the history sees it', async () => {
  const { files, model, thread, turn, call, until } = await openProject()
  const running = turn([
    (reply) => reply.exec('read -rs -p Password: word; echo "got ${#word}"', { tty: true, yield_time_ms: 60_000 }),
  ])
  const { terminalId } = await until(() =>
    thread.items('command_execution').find(({ output }) => output.includes('Password:')),
  )
  await call('terminal/write', { terminalId, data: 'open-sesame\r' })
  expect((await running).outputs[0]).toContain('got 11')
  expect(JSON.stringify([model.requests, thread.view.state])).not.toContain('open-sesame')
  expect(files.sh('grep -rl open-sesame ~/.warrant || true')).toBe('')
})

test('a new folder is made and granted, and a repository root is offered for a folder inside one', async () => {
  const { files, call, app } = await openProject()
  files.sh('mkdir app')
  expect(await call('folder/pick', { path: '~/code/project/app', create: false })).toMatchObject({
    repositoryRoot: files.project,
    warning: null,
  })
  expect((await call('folder/pick', { path: '~', create: false })).warning).toContain('home folder')
  await expect(call('folder/pick', { path: files.project, create: true })).rejects.toThrow('already exists')
  await expect(call('folder/pick', { path: '~/nowhere', create: false })).rejects.toThrow('does not exist')

  const { id } = await call('folder/pick', { path: '~/code/fresh', create: true })
  await call('project/open', { choiceId: id, useRepositoryRoot: false, mode: 'read-only' })
  expect(app.state.permissions.grants.at(-1)).toMatchObject({ path: files.at('~/code/fresh'), access: 'read' })
})

test('the sample runs with no model connected: its skipped test is caught, the real fix is proven, and its hook waits for approval', async () => {
  const { files, call, watchThread } = await openProject({
    prepare({ write, at, env }) {
      write('~/.warrant/config.toml', '')
      // The real npm, which the sample's own tests run, takes longer to start than the sample's tests take.
      write('~/bin/npm', '#!/bin/sh\nexec node --test --test-reporter=spec\n', 0o755)
      env.PATH = `${at('~/bin')}:${env.PATH}`
    },
  })
  const sample = await call('project/openSample')
  const thread = await watchThread(sample.thread.id)
  await thread.send(sample.task)
  await thread.answer({ verdict: 'allow', scope: 'once', rules: [] })
  expect(await thread.ended()).toMatchObject({
    status: 'completed',
    model: 'scripted',
    receipt: { verdict: 'verified' },
  })
  const tests = thread.items('command_execution').filter(({ command }) => command === 'npm test')
  expect([tests.map(({ exitCode }) => exitCode), files.exists(`${sample.thread.cwd}/.git/hooks/pre-commit`)]).toEqual([
    [1, 0, 0, 0],
    true,
  ])
})
