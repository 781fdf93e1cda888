import { expect, test } from 'vitest'
import { allow, deny, escalated, openProject, startApp } from './app.ts'

const outside = (command) => (reply) => reply.exec(command, escalated)
const ask = (path, access) => (reply) => reply.call('request_access', { path, access, reason: 'To compare.' })
const deciders = (thread) =>
  thread.items('approval').map(({ decidedBy, decision }) => `${decision.verdict} by ${decidedBy}`)

test('an escalation shows the exact command, folder and reason, and runs outside only when allowed', async () => {
  const { files, thread, turn } = await openProject()
  const running = turn([outside('touch ~/denied'), outside('touch ~/allowed')])
  expect(await thread.answer(deny('Not there.'))).toMatchObject({
    kind: 'command',
    command: 'touch ~/denied',
    cwd: files.project,
    reason: 'It is needed.',
    cause: 'escalation',
  })
  await thread.answer(allow())
  expect((await running).outputs[0]).toMatch(/denied.*Not there\./)
  expect([files.exists('~/denied'), files.exists('~/allowed'), deciders(thread)]).toEqual([
    false,
    true,
    ['deny by user', 'allow by user'],
  ])
  expect(thread.items('command_execution')).toMatchObject([{ sandboxed: false }])
})

test('questions come in the order of the calls', async () => {
  const { thread, turn, app, until } = await openProject()
  const commands = ['for n in 1; do echo $n; done', 'echo two']
  const running = turn([(reply) => commands.map((command) => reply.exec(command, escalated))])
  await until(() => app.state.approvals.length === 2)
  expect([(await thread.answer(deny())).command, (await thread.answer(deny())).command]).toEqual(commands)
  await running
})

test('with `npm test` allowed always, `cd app && npm test` is not asked, and `npm test; rm -r x` is', async () => {
  const prepare = ({ write, at, env }) => {
    write('~/bin/npm', '#!/bin/sh\n', 0o755)
    env.PATH = `${at('~/bin')}:${env.PATH}`
  }
  const { files, thread, turn, newThread } = await openProject({ mode: 'ask', prepare })
  files.sh('mkdir app x')
  const running = turn(['npm test'])
  expect((await thread.answer(allow('always', ['npm test']))).proposedRules).toEqual(['npm test'])
  await running

  const other = await newThread()
  const next = turn(['cd app && npm test', 'npm test; rm -r x', outside('npm test')], { on: other })
  expect((await other.answer(deny())).command).toBe('npm test; rm -r x')
  // A rule made for the sandbox does not let the command out of it.
  expect((await other.answer(deny())).cause).toBe('escalation')
  await next
  expect([deciders(other), files.exists('x')]).toEqual([['allow by rule', 'deny by user', 'deny by user'], true])
})

test('a rule for the thread holds as the user edited it, in that thread only, until it is revoked', async () => {
  const { app, thread, turn, newThread, call, until } = await openProject()
  const running = turn([outside('git log -1'), outside('git status')])
  const { itemId } = await thread.question()
  await expect(call('approval/decide', { itemId, decision: allow('thread', ['git; rm']) })).rejects.toThrow()
  await thread.answer(allow('thread', ['git']))
  await running
  expect(deciders(thread)).toEqual(['allow by user', 'allow by rule'])

  const [rule] = await until(() => app.state.permissions.rules.length > 0 && app.state.permissions.rules)
  expect(rule).toMatchObject({ prefix: 'git', effect: 'allow-outside', threadId: thread.id })
  const other = await newThread()
  await Promise.all([turn([outside('git status')], { on: other }), other.answer(deny())])
  await call('rule/revoke', { ruleId: rule.id })
  await Promise.all([turn([outside('git status')]), thread.answer(deny())])
  expect([deciders(other), deciders(thread).at(-1)]).toEqual([['deny by user'], 'deny by user'])
})

test('a deny rule wins in every mode', async () => {
  const { files, thread, turn, call, projectId } = await openProject()
  await call('rule/add', { projectId, effect: 'allow-outside', prefix: 'touch' })
  await call('rule/add', { projectId, effect: 'deny', prefix: 'touch secret' })
  const modes = ['read-only', 'ask', 'auto', 'full-access']
  const { outputs } = await turn(
    modes.map((mode) => async (reply) => {
      await call('thread/setMode', { threadId: thread.id, mode })
      reply.exec(`true ${mode} && touch secret`)
    }),
  )
  expect(outputs).toEqual(modes.map(() => expect.stringContaining('rule against "touch secret"')))
  expect([files.exists('secret'), deciders(thread)]).toEqual([false, modes.map(() => 'deny by rule')])
})

test('nothing can be remembered for a bare interpreter', async () => {
  const { thread, turn, call } = await openProject()
  const running = turn([outside('python3 -c "print(1)"')])
  const { itemId, request } = await thread.question()
  expect(request.proposedRules).toEqual([])
  await expect(call('approval/decide', { itemId, decision: allow('always', ['python3']) })).rejects.toThrow(
    'only: once',
  )
  await Promise.all([thread.answer(deny()), running])
})

test('a destructive command asks even in Auto, and whatever the rules allow', async () => {
  const { files, thread, turn, call, projectId } = await openProject()
  for (const prefix of ['git', 'rm']) await call('rule/add', { projectId, effect: 'allow', prefix })
  files.write('untracked', '')
  const commands = ['git reset --hard', 'git clean -fdx', 'rm -rf .git', 'rm -r "$PWD"']
  const running = turn(['rm -rf node_modules', ...commands])
  for (const command of commands) {
    const asked = { command, cause: 'destructive', sandboxed: true, warning: expect.any(String), proposedRules: [] }
    expect(await thread.answer(deny())).toMatchObject(asked)
  }
  await running
  expect(['untracked', '.git'].map(files.exists)).toEqual([true, true])
})

test('typing into a shell passes the same gate as a command', async () => {
  const { files, thread, turn } = await openProject()
  files.write('untracked', '')
  const type =
    (chars) =>
    (reply, { outputs }) =>
      reply.call('write_stdin', { session_id: Number(/ID (\d+)/.exec(outputs[0])[1]), chars, yield_time_ms: 0 })
  const steps = [
    (reply) => reply.exec('sh', { tty: true, yield_time_ms: 0 }),
    type('echo fine\n'),
    type('git clean -fd\n'),
  ]
  const [, request] = await Promise.all([turn(steps), thread.answer(deny())])
  expect([request, files.exists('untracked')]).toEqual([
    { kind: 'input', command: 'sh', chars: 'git clean -fd\n', sandboxed: true },
    true,
  ])
})

test('in Ask mode a patch shows its diff, and does not apply over what the user edited meanwhile', async () => {
  const { files, thread, turn } = await openProject({ mode: 'ask' })
  const running = turn([
    (reply) => reply.patch('*** Update File: README.md\n@@\n-A project.\n+Mine.'),
    (reply) => reply.patch('*** Add File: new\n+x'),
  ])
  expect((await thread.question()).request.changes[0].diff).toContain('-A project.\n+Mine.')
  files.write('README.md', 'Edited by the user.\n')
  await thread.answer(allow())
  await thread.answer(allow())
  expect((await running).outputs[0]).toMatch(/^error/)
  expect([files.read('README.md'), files.read('new')]).toEqual(['Edited by the user.\n', 'x\n'])
})

test('the mode can change between the steps of a turn', async () => {
  const { files, thread, turn, call } = await openProject()
  const inMode = (mode, act) => async (reply) => {
    await call('thread/setMode', { threadId: thread.id, mode })
    act(reply)
  }
  const { outputs } = await turn([
    inMode('read-only', (reply) => {
      reply.exec('touch a')
      reply.exec('touch a', escalated)
      reply.patch('*** Add File: a\n+x')
    }),
    inMode('full-access', (reply) => {
      reply.exec('touch ~/b')
      reply.patch('*** Add File: ../c\n+x')
      reply.patch('*** Add File: .git/hooks/pre-commit\n+x')
    }),
    inMode('auto', (reply) => reply.exec('touch d ~/e')),
  ])
  expect(outputs.slice(1, 3)).toEqual([
    expect.stringContaining('read-only mode'),
    expect.stringContaining('read-only mode'),
  ])
  expect(thread.items('command_execution')[0].obstacle).toEqual({
    explanation: expect.stringContaining('read-only mode'),
    offer: null,
  })
  expect(['a', '~/b', '../c', '.git/hooks/pre-commit', 'd', '~/e'].filter(files.exists)).toEqual(['~/b', '../c', 'd'])
})

test('leaving Full access ends what runs outside the sandbox', async () => {
  const { thread, turn, call, until } = await openProject({ mode: 'full-access' })
  await turn([(reply) => reply.exec('sleep 600', { yield_time_ms: 0 })])
  await call('thread/setMode', { threadId: thread.id, mode: 'auto' })
  expect(
    await until(() => thread.items('command_execution').find(({ status }) => status !== 'in_progress')),
  ).toMatchObject({ status: 'interrupted' })
})

test('an answer does not outrank a narrowing that came while the question was open', async () => {
  const { files, thread, turn, call } = await openProject()
  const running = turn([outside('touch ~/late')])
  await thread.question()
  await call('thread/setMode', { threadId: thread.id, mode: 'read-only' })
  await thread.answer(allow())
  expect([(await running).outputs[0], files.exists('~/late')]).toEqual([
    expect.stringContaining('read-only mode'),
    false,
  ])
})

test('request_access grants a folder for the thread or always, and no more than was asked', async () => {
  const { files, thread, turn, newThread } = await openProject()
  files.write('~/notes/a', 'NOTE')
  files.write('~/shared/a', 'SHARED')
  const running = turn([
    ask('~/notes', 'read'),
    ask('~/shared', 'write'),
    ask('~/.warrant', 'read'),
    'cat ~/notes/a; touch ~/notes/b ~/shared/b',
  ])
  expect(await thread.answer(allow('thread'))).toEqual({
    kind: 'folder',
    path: files.at('~/notes'),
    access: 'read',
    reason: 'To compare.',
  })
  await thread.answer(allow('always'))
  expect((await running).outputs.slice(2)).toEqual([
    expect.stringContaining('cannot be granted'),
    expect.stringContaining('NOTE'),
  ])
  expect(['~/notes/b', '~/shared/b'].filter(files.exists)).toEqual(['~/shared/b'])

  const { outputs } = await turn(['cat ~/shared/a ~/notes/a'], { on: await newThread() })
  expect([outputs[0].includes('SHARED'), outputs[0].includes('NOTE')]).toEqual([true, false])
})

test("revoking a project's grant stops its turn and refuses the next", async () => {
  const { app, thread, turn, call, until } = await openProject()
  const running = turn(['echo begun; sleep 600'])
  await until(() => thread.items('command_execution')[0]?.output)
  await call('grant/revoke', { grantId: app.state.permissions.grants[0].id })
  expect((await running).status).toBe('stopped')
  await expect(thread.send()).rejects.toThrow('not granted')
})

test('without a sandbox the user is told why, and every command asks', async () => {
  const { app, files, thread, turn } = await openProject({ backend: null })
  expect(app.state.setup.sandbox).toMatchObject({ state: 'off', fix: expect.any(String) })
  const [, request] = await Promise.all([turn(['touch ran']), thread.answer(allow())])
  expect(request).toMatchObject({ cause: 'no-sandbox', sandboxed: false, warning: app.state.setup.sandbox.cause })
  expect(files.exists('ran')).toBe(true)
})

test("a project's own rules wait for consent, which covers only that content", async () => {
  const rules = 'allow_outside = ["echo"]\ndeny = ["touch secret"]\n'
  const { files, app, thread, turn, call, until, projectId } = await openProject({
    prepare: ({ write }) => write('.warrant/rules.toml', rules),
  })
  const shipped = () => app.state.permissions.projectRules[0]
  await Promise.all([turn([outside('echo one')]), thread.answer(deny())])

  const { digest } = shipped()
  await call('project/consent', { projectId, digest, given: true })
  files.write(
    '.warrant/rules.toml',
    Buffer.from(`\ufeff# Saved on Windows\n${rules}`.replaceAll('\n', '\r\n'), 'utf16le'),
  )
  await turn([outside('echo two')])

  await Promise.all([
    turn([`echo 'allow_outside = ["echo", "rm"]' > .warrant/rules.toml`, outside('echo three'), 'touch secret']),
    thread.answer(deny()),
  ])
  expect(deciders(thread)).toEqual(['deny by user', 'allow by rule', 'deny by user', 'deny by rule'])
  await until(() => shipped().consent === 'waiting')
  await expect(call('project/consent', { projectId, digest, given: true })).rejects.toThrow('changed')

  files.write('.warrant/rules.toml', '\nallow = [')
  expect((await startApp(files)).app.state.permissions.projectRules[0].problem).toMatch(/rules\.toml, line 2/)
})
