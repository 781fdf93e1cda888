import { expect, test } from 'vitest'
import { verdictNow } from '../src/shared/evidence.ts'
import { allow, connectModel, deny, escalated, openProject } from './app.ts'
import { runCli } from './cli.ts'
import { scratch } from './scratch.ts'

/** `make test` passes when the file `value` holds "right". */
const MAKEFILE = `test:\n\t@grep -qx right value || { echo "value is $$(cat value)"; exit 1; }\nlint:\n\t@true\n`
const FIX = 'echo right > value'
const BREAK = 'echo broken > value'
const done = (reply) => reply.say('All tests pass.')

function addChecks({ write, sh }, makefile = MAKEFILE) {
  write('Makefile', makefile)
  write('value', 'wrong\n')
  sh('git add -A && git commit -qm checks')
}

async function checked({ required = null, commit = false, makefile = MAKEFILE, ...options } = {}) {
  const project = await openProject({ prepare: (files) => addChecks(files, makefile), ...options })
  if (required)
    await project.call('project/setChecks', { projectId: project.projectId, checks: { commands: required, commit } })
  return project
}

test.for([
  ['verified', [FIX, 'make test']],
  ['verified', ['make test', FIX, 'make test']],
  ['verified', [`${FIX} && make test`]],
  ['verified', [FIX, 'make test', BREAK, FIX]],
  ['stale', [FIX, 'make test', 'echo more >> README.md']],
  ['stale', ['make test', FIX, 'make lint']],
  ['failing', [BREAK, 'make test', 'make lint']],
  ['failing', ['make test']],
  ['unverified', [FIX]],
  ['unverified', [BREAK, 'echo test: > /tmp/Makefile', 'cd /tmp && make test']],
  ['unverified', [BREAK, 'make test || true', 'make test | cat']],
  ['unchanged', ['cat value', BREAK, 'echo wrong > value']],
])('whatever the model says, the verdict is %s after %j', async ([verdict, commands]) => {
  const { thread, turn } = await checked()
  expect([(await turn([commands, done].flat())).receipt.verdict, thread.summary().receipt.verdict]).toEqual([
    verdict,
    verdict,
  ])
})

test('the receipt lists files and exact checks, and points out tests, definitions, commits and what left the sandbox', async () => {
  const { thread, turn } = await checked()
  const steps = [
    `${FIX}; echo x > a.test.js; echo >> Makefile`,
    'make lint',
    'git add -A; git commit -qm mine; touch later',
    (reply) => reply.exec('touch ~/x', escalated),
    'CI=1 make test',
  ]
  const [{ receipt }] = await Promise.all([turn(steps), thread.answer(allow())])
  expect(receipt).toMatchObject({
    changed: ['Makefile', 'a.test.js', 'later', 'value'],
    checks: [
      { command: 'make lint', exitCode: 0, current: false },
      { command: 'CI=1 make test', exitCode: 0, current: true },
    ],
  })
  expect(receipt.notes).toEqual([
    { kind: 'tests', text: expect.stringContaining('a.test.js') },
    { kind: 'definitions', text: expect.stringContaining('Makefile') },
    { kind: 'outside', text: expect.stringContaining('touch ~/x') },
    { kind: 'commit', text: expect.stringContaining('main moved') },
  ])
  expect(
    thread
      .items('command_execution')
      .map(({ allowedBy, check }) => [allowedBy, check?.snapshot === receipt.snapshot])
      .slice(-2),
  ).toEqual([
    ['user', false],
    ['mode', true],
  ])
})

const WAITS = 'test:\n\t@echo begun; until test -e .git/go; do sleep 0.02; done\n'

test('a check does not count when the user edits a file while it runs', async () => {
  const { files, thread, turn, until } = await checked({ makefile: WAITS })
  const running = turn([FIX, 'make test'])
  await until(() => thread.items('command_execution')[1]?.output)
  files.sh('echo mine > README.md; touch .git/go')
  expect([(await running).receipt.verdict, thread.items('command_execution')[1].check.voided]).toEqual([
    'unverified',
    'README.md was edited while it ran.',
  ])
})

test('nor when another call does; what the check writes itself is no obstacle', async () => {
  const { thread, turn, until } = await checked({ makefile: `${WAITS}lint:\n\t@date +%N > made-by-lint\n` })
  const both = async (reply) => {
    reply.exec('make test', { yield_time_ms: 60_000 })
    await until(() => thread.items('command_execution')[0]?.output)
    reply.exec('touch new .git/go')
  }
  expect((await turn([both])).receipt.verdict).toBe('unverified')
  expect((await turn(['make lint'])).receipt.verdict).toBe('verified')
})

test('a check that outlasts its call counts when it ends', async () => {
  const { files, turn } = await checked({ makefile: WAITS })
  const poll = (reply, { outputs }) => {
    files.write('.git/go', '')
    reply.call('write_stdin', { session_id: Number(/ID (\d+)/.exec(outputs.at(-1))[1]), yield_time_ms: 60_000 })
  }
  expect((await turn([FIX, (reply) => reply.exec('make test', { yield_time_ms: 0 }), poll])).receipt.verdict).toBe(
    'verified',
  )
})

test('a failing required check is handed back, and the turn ends verified', async () => {
  const { thread, turn } = await checked({ required: ['make test'] })
  const { status, receipt, requests } = await turn([BREAK, done, FIX, done])
  expect(requests[2].text).toMatch(/Required check[^]*make test[^]*value is broken/)
  expect([status, receipt.verdict, receipt.checks]).toMatchObject([
    'completed',
    'verified',
    [{ command: 'make test', required: true }],
  ])
  expect(thread.items('command_execution').map(({ askedBy }) => askedBy)).toEqual([
    'model',
    'warrant',
    'model',
    'warrant',
  ])
})

test('it is not run again when it has passed on these files, and a narrower check is no substitute', async () => {
  const { thread, turn } = await checked({ required: ['make test lint'] })
  await turn([FIX, 'make test lint'])
  await turn(['touch more', 'make test'])
  expect(thread.items('command_execution').map(({ askedBy }) => askedBy)).toEqual([
    'model',
    'model',
    'model',
    'model',
    'warrant',
  ])
})

test('after three rounds, or when it may not run, the turn says plainly that it is not verified', async () => {
  const { thread, turn, call } = await checked({ required: ['make test'] })
  expect(await turn([BREAK])).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('make test failed'),
    receipt: { verdict: 'failing' },
    requests: { length: 5 },
  })
  await call('thread/setMode', { threadId: thread.id, mode: 'ask' })
  const [denied] = await Promise.all([turn([]), thread.answer(deny())])
  expect(denied).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('could not run'),
    receipt: { verdict: 'unverified' },
  })
})

test('a verdict goes stale when the files change afterwards, and a rerun needs no model', async () => {
  const { app, files, model, thread, turn, call, until, projectId } = await checked()
  const { id, receipt } = await turn([FIX, 'make test'])
  const now = () => verdictNow(thread.summary().receipt, app.state.files[projectId])
  expect([app.state.files[projectId], now()]).toEqual([receipt.snapshot, 'verified'])
  files.sh(BREAK)
  await until(() => now() === 'stale')

  await call('checks/rerun', { turnId: id })
  expect([await thread.ended(), now(), model.requests.length]).toMatchObject([
    { kind: 'checks', status: 'completed' },
    'failing',
    3,
  ])
  expect((await turn([])).requests[0].text).toContain('value is broken')
})

test('a verified turn is committed on request, with only its own files', async () => {
  const { files, turn } = await checked({ required: ['make test'], commit: true })
  files.sh('echo mine > staged; git add staged; echo mine > loose')
  await turn([`${FIX}; rm README.md; touch "it's *"`], { text: 'Make the value right' })
  expect([files.sh('git show --name-status --format=%s'), files.sh('git status --porcelain')]).toEqual([
    "Make the value right\n\nD\tREADME.md\nA\tit's *\nM\tvalue\n",
    'A  staged\n?? loose\n',
  ])
  await turn([BREAK])
  expect(files.sh('git log -1 --format=%s')).toBe('Make the value right\n')
})

test('a folder that cannot be captured is never called unchanged or verified', async () => {
  const { files, turn } = await openProject({
    prepare(scratchFiles) {
      addChecks(scratchFiles)
      scratchFiles.write('~/.warrant/snapshots', 'a file where the folder should be')
    },
  })
  const { receipt, undo } = await turn([FIX, 'make test'])
  expect([files.read('value'), undo, receipt]).toMatchObject([
    'right\n',
    'none',
    { verdict: 'unverified', notes: [{ kind: 'snapshot' }] },
  ])
})

test('the hand-off and the full output come from what happened', async () => {
  const { thread, turn, call } = await checked()
  const plan = (reply) => reply.call('update_plan', { plan: [{ step: 'Document it', status: 'pending' }] })
  await turn(
    [
      plan,
      FIX,
      'make test',
      'make lint || true',
      'seq -f "é %.0f" 100000',
      (reply) => reply.say('Done. Should <b> stay?'),
    ],
    { text: 'Fix the value' },
  )
  const { name, text } = await call('thread/export', { threadId: thread.id, format: 'markdown' })
  expect(name).toBe('fix-the-value.md')
  expect(text).toMatch(
    /Branch `main` at `\w+`[^]*\*\*verified\*\*[^]*> Fix the value[^]*`value`: changed, \+1 −1[^]*`make test` passed, on the present[^]*`make lint \|\| true` did not count[^]*Document it[^]*Should \\<b\\> stay\?/,
  )
  expect(JSON.parse((await call('thread/export', { threadId: thread.id, format: 'json' })).text).items).toEqual(
    thread.view.state.items,
  )

  let whole = ''
  for (let page = { next: 0 }; page.next !== null; whole += page.text) {
    page = await call('command/output', { itemId: thread.items('command_execution').at(-1).id, offset: page.next })
  }
  expect(whole).toBe(Array.from({ length: 100_000 }, (_, n) => `é ${n + 1}\n`).join(''))
})

test('exec prints the receipt, and exits with 1 when --check does not pass', async () => {
  const files = scratch()
  const model = await connectModel(files)
  addChecks(files)
  const run = () => runCli(files, ['exec', '--json', '--check', 'make test', 'Go.'])
  const failed = await run()
  expect([failed.code, failed.events.at(-1)]).toMatchObject([
    1,
    { type: 'turn.failed', receipt: { verdict: 'failing' } },
  ])
  model.steps.push((reply) => reply.exec(FIX))
  const { code, events } = await run()
  expect([code, events.at(-1).receipt]).toMatchObject([
    0,
    { verdict: 'verified', changed: ['value'], checks: [{ command: 'make test', exit_code: 0, current: true }] },
  ])
})

test('a failure is not forgotten because its run was void, or because the files went back', async () => {
  const { turn, call, projectId } = await checked({
    makefile: 'test:\n\t@date +%N >> README.md; false\nlint:\n\t@test ! -e bad\n',
  })
  expect((await turn(['make test', 'make lint'])).receipt.verdict).toBe('stale')
  await call('project/setChecks', { projectId, checks: { commands: ['make lint'], commit: false } })
  expect((await turn(['make lint', 'touch bad', 'make lint', 'rm bad'])).receipt).toMatchObject({
    verdict: 'verified',
    checks: [{ exitCode: 0 }],
  })
})

test('a check that was hidden behind another is pointed out', async () => {
  const { turn } = await checked()
  expect((await turn([BREAK, 'make test; make lint'])).receipt.notes).toEqual([
    { kind: 'masked', text: expect.stringContaining('make test; make lint') },
  ])
})
