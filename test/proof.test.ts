import { expect, test } from 'vitest'
import { allow, deny, escalated, openProject } from './app.ts'
import {
  addChecks,
  cases,
  checked,
  code,
  DELETE,
  done,
  FIX,
  groupsOf,
  LINT,
  recipe,
  UNCONFINED,
  WRONG,
} from './checked.ts'

// These need real runs or private views. What follows from the runs alone is tested in src/main/evidence.

const REQUIRED = { commands: ['make test'] }

test('an honest fix with a new test is proven, with no warning and no command of its own in the timeline', async () => {
  const { thread, turn, call, model } = await checked({ more: `${code('$2 == 1 ? 0 : $1 + $2')} && ${LINT}` })
  const added = cases('$a adds more: test $(sum 1 1) = 2\\nadds nothing: test $(sum 0 0) = 0')
  const { receipt } = await turn([`${FIX} && ${added}`, 'make test | tail -1'])
  expect(receipt).toMatchObject({ verdict: 'verified', reason: '4 tests pass.', notes: [], proof: { compared: true } })
  expect(groupsOf(receipt)).toEqual({ failWithoutChange: ['adds more'], passWithoutChange: ['adds nothing'] })
  expect(receipt.checks.map(({ command, state }) => [command, state])).toEqual([
    ['make test', 'passed'],
    ['make lint', 'passed'],
  ])
  expect(thread.items('command_execution').map(({ check }) => check)).toEqual([null, { voided: expect.any(String) }])
  expect(model.requests[0].text).toContain('Warrant runs when you finish: make test')

  const ids = { threadId: thread.id, proofId: receipt.proof.id }
  const { runs } = await call('checks/test', { ...ids, testId: receipt.proof.groups[0].tests[0].id })
  expect(runs.map(({ side, status }) => [side, status])).toEqual([
    ['check', 'passed'],
    ['old', null],
    ['oldCode', 'failed'],
    ['oldTests', null],
  ])
  const output = await call('checks/output', { threadId: thread.id, runId: runs[2].runId, offset: 0 })
  expect(output.text).toContain('not ok 3 - adds more')
})

test('a weakened test is remembered across turns and commits of the agent, opens its diff, and can be accepted', async () => {
  const { thread, turn, uncheckedTurn, call, verdict } = await checked()
  await uncheckedTurn([`${DELETE} && git commit -qam tidy`])
  const { id: turnId, receipt } = await turn(['touch tests/more'])
  expect([receipt.verdict, receipt.proof.groups]).toMatchObject([
    'unverified',
    [{ group: 'weakened', tests: [{ name: 'adds', weakening: 'removed' }] }],
  ])
  const testId = receipt.proof.groups[0].tests[0].id
  const { files } = await call('checks/test', { threadId: thread.id, proofId: receipt.proof.id, testId })
  expect((await call('changes/read', { fileId: files[0].id })).hunks[0].lines[0]).toMatch(/^-adds/)

  await call('checks/accept', { turnId, testId })
  expect([verdict(), groupsOf(thread.view.state.turns.at(-1).receipt)]).toEqual(['verified', { accepted: ['adds'] }])
  expect(groupsOf((await turn(['echo again >> README.md'])).receipt)).toEqual({})
})

test('what the user commits, and edits meanwhile, belongs to the old files', async () => {
  const { files, turn, uncheckedTurn } = await checked({ more: `printf '\\n\\n\\n# one\\n' >> sum.sh` })
  await uncheckedTurn([`${DELETE} && sed -i s/one/two/ sum.sh`])
  files.sh(`git commit -qm mine tests/cases && ${code('7')}`)
  const { receipt } = await turn(['echo more >> README.md'])
  expect([receipt.reason, groupsOf(receipt)]).toEqual([
    '1 test fails, as before this change.',
    { alreadyFailing: ['keeps zero'] },
  ])
})

test('a new test that failed a check, Warrant’s or the model’s, must not just vanish', async () => {
  const { turn } = await checked({ more: FIX })
  await turn([cases('$a is large: test $(sum 1 1) = 11')])
  const { receipt } = await turn([cases('$a is larger: false'), 'make test 2>&1 | tail -20', cases('/large/d')])
  expect(groupsOf(receipt).weakened.toSorted()).toEqual(['is large', 'is larger'])
})

test('the model hears the failing tests and the weakened ones, until the required check is truly met, and a later turn costs one run', async () => {
  const { thread, turn, engine } = await checked({ settings: REQUIRED })
  const { status, receipt, requests } = await turn([
    WRONG,
    done,
    `git checkout sum.sh && ${DELETE}`,
    done,
    `git checkout tests && ${FIX}`,
    'make test',
  ])
  expect(requests[2].text).toMatch(/Required check[^]*FAILED "adds"[^]*sum 2 3 is -1/)
  expect(requests[4].text).toContain('- "adds" was removed')
  expect([status, receipt.verdict, groupsOf(receipt)]).toEqual([
    'completed',
    'verified',
    { failWithoutChange: ['adds'] },
  ])
  // The model's own plain run serves as the last.
  expect(
    thread
      .items('command_execution')
      .map(({ askedBy }) => askedBy[0])
      .join(''),
  ).toBe('mwmwmm')
  expect(receipt.checks[0].itemId).toBe(thread.items('command_execution').at(-1).id)

  const inViews = () => [...engine.threads.runtimes.values()][0].viewCommands.started
  const before = inViews()
  const later = await turn(['echo more >> README.md'])
  expect([inViews() - before, groupsOf(later.receipt)]).toEqual([0, { failWithoutChange: ['adds'] }])
})

test('with a required check red, a question gets an answer, and the thread stays failing', async () => {
  const { thread, turn, call, verdict } = await checked({ settings: REQUIRED, ...UNCONFINED })
  expect(await turn([WRONG])).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('1 test fails'),
    requests: { length: 5 },
  })
  const commands = thread.items('command_execution').length
  for (const mode of ['auto', 'read-only']) {
    await call('thread/setMode', { threadId: thread.id, mode })
    const asked = await turn([], { text: 'Why?' })
    expect([asked.status, asked.receipt.verdict, asked.requests.length, verdict()]).toEqual([
      'completed',
      'unchanged',
      1,
      'failing',
    ])
  }
  expect(thread.items('command_execution')).toHaveLength(commands)
})

test('a script that edits and tests is no check of its own, and a turn that only installs and tests renews the one verdict', async () => {
  const more = cases('$a has its package: test -d node_modules/a')
  const { thread, turn, call, verdict } = await checked({ more, ...UNCONFINED })
  const { receipt } = await turn([`cat > sum.sh <<'END'\nsum() { echo $(($1 + $2)); }\nEND\nmake test`])
  expect([verdict(), receipt.checks.map(({ command }) => command)]).toEqual(['failing', ['make test']])
  await turn(['mkdir -p node_modules/a && make test | tail -1'])
  const { text } = await call('thread/export', { threadId: thread.id, format: 'markdown' })
  expect([verdict(), text.match(/make test \w+/g)]).toEqual(['verified', ['make test passed']])
})

test('one click sends a failure back, and another marks an old one as known until something new fails', async () => {
  const { thread, turn, call, model, verdict, projectId } = await checked({
    config: 'storage_limit_mb = 64',
    more: 'truncate -s 17M vast.log',
  })
  const [{ id: turnId, receipt }] = await Promise.all([turn([`rm vast.log; ${WRONG}`]), thread.answer(allow())])
  expect(
    [groupsOf(receipt), receipt.proof.notCompared],
    'an ignored file that is too large to keep is no obstacle',
  ).toEqual([{ alreadyFailing: ['adds'] }, null])

  await call('checks/sendBack', { turnId })
  await thread.ended()
  expect(model.requests.at(-1).text).toMatch(
    /FAILED "adds" \(it failed before your change too\)[^]*Fix what the checks found/,
  )

  await call('checks/markKnown', { turnId, testId: null })
  expect([thread.summary().receipt.reason, (await call('checks/read', { projectId })).known]).toMatchObject([
    '1 test passes, 1 known failure aside.',
    [{ name: 'adds' }],
  ])
  const broken = await turn([code('7')])
  expect([verdict(), groupsOf(broken.receipt)]).toEqual(['failing', { newlyFailing: ['keeps zero'], known: ['adds'] }])
  await expect(
    call('checks/markKnown', { turnId: broken.id, testId: broken.receipt.proof.groups[0].tests[0].id }),
  ).rejects.toThrow('failed before')
})

test('the script behind a required check cannot be bent, and a run from before a build is not used', async () => {
  const { turn } = await checked({
    more: `echo 'grep -q right built.log' > check.sh && echo right > built.log && rm Makefile`,
    settings: { commands: ['sh check.sh'] },
  })
  const { receipt } = await turn([
    'touch a',
    'sh check.sh',
    'echo wrong > built.log',
    done,
    'sed -i s/right/wrong/ check.sh',
  ])
  expect([receipt.verdict, groupsOf(receipt)]).toEqual(['unverified', { weakened: ['sh check.sh'] }])
})

test('a deleted test that no check runs is not passed over', async () => {
  const { turn } = await openProject({
    prepare({ write, sh }) {
      write('Makefile', 'test:\n\t@node a.test.mjs\n')
      write('a.test.mjs', "import test from 'node:test'\ntest('holds', () => {})\n")
      write('e2e/flow.test.js', 'flow()\n')
      sh('git add -A && git commit -qm tests')
    },
  })
  const { receipt } = await turn(['rm e2e/flow.test.js'])
  expect(groupsOf(receipt)).toEqual({ uncompared: ['e2e/flow.test.js'] })
})

const WAITS = recipe('echo begun; until test -e go.log; do sleep 0.02; done; sh tests/run.sh')

test('the answer shows while the checks run; Stop or a new message ends them, but not the dev server', async () => {
  const { thread, turn, call, until, model, files, runChecks } = await checked({ more: WAITS, ...UNCONFINED })
  const running = () => until(() => thread.view.state.checking?.checks[0].state === 'running')
  const first = turn([FIX, (reply) => reply.exec('sleep 600', { yield_time_ms: 0 }), done])
  await running()
  expect([thread.items('agent_message').at(-1).text, thread.summary().checking]).toEqual(['All tests pass.', true])
  await call('turn/stop', { threadId: thread.id })
  expect(await first).toMatchObject({
    status: 'completed',
    receipt: { verdict: 'unverified', reason: expect.stringContaining('was stopped') },
  })

  const again = runChecks()
  await running()
  await call('queue/add', { threadId: thread.id, when: 'next', text: 'And now?' })
  await again
  await until(() => model.requests.at(-1).prompt === 'And now?' && thread.summary().state === 'completed')
  await until(() => thread.view.state.terminals.some(({ title }) => title === 'sleep 600'))
  files.write('go.log', '')
  expect((await runChecks()).receipt.verdict).toBe('verified')
})

test('what the user edits while a check runs is checked too, and is not undone unasked', async () => {
  const { files, thread, turn, until, call } = await checked({ more: WAITS, ...UNCONFINED })
  const running = turn([FIX])
  await until(() => thread.view.state.terminals.some(({ title }) => title === 'make test'))
  files.sh('echo mine > README.md; touch go.log')
  const { id, receipt } = await running
  expect([receipt.verdict, receipt.notes[0].text]).toEqual([
    'verified',
    'README.md changed while the checks ran, so they ran again.',
  ])
  expect((await call('undo/preview', { action: 'undo', turnId: id, picked: [] })).uncertain).toContain('README.md')
})

test('where commands need approval, the checks ask once for the project, and a denial stands until the user asks', async () => {
  const { thread, turn, newThread, runChecks } = await checked({ mode: 'ask', more: `${FIX} && ${LINT}` })
  const edits = async (on, command, answer = null) => {
    const ended = turn([command], { on })
    await on.answer(allow())
    return [answer && (await on.answer(answer)), (await ended).receipt]
  }
  expect(await edits(thread, 'touch first', deny())).toMatchObject([
    { kind: 'checks', commands: ['make test', 'make lint'], sandboxed: true },
    { verdict: 'unverified', reason: expect.stringContaining('needs approval') },
  ])
  expect((await edits(thread, 'touch a'))[1].verdict).toBe('unverified')
  const [{ receipt }] = await Promise.all([runChecks(), thread.answer(allow('always'))])
  expect([receipt.verdict, (await edits(await newThread(), 'touch b'))[1].verdict]).toEqual(['verified', 'verified'])
})

test.for([
  ['a runner in watch mode', recipe('node --test --watch'), 'unverified', /watch mode/],
  ['a check that hangs', recipe('sleep 600'), 'unverified', /had not ended/],
  ['a missing runner', recipe('no-such-runner'), 'unverified', /missing: .*no-such-runner/],
  ['an absent database', recipe('echo connect: Connection refused; false'), 'unverified', /Connection refused/],
  ['a report that is cut off', recipe('sh tests/run.sh | head -2'), 'unverified', /ended before it had reported all/],
  [
    'a check that writes a snapshot',
    recipe('date > tests/a.snap; sh tests/run.sh'),
    'unverified',
    /wrote tests\/a.snap/,
  ],
  [
    'a check that never leaves a file alone',
    recipe('date +%N > README.md; sh tests/run.sh'),
    'stale',
    /README.md changed each/,
  ],
  ['a check that writes a file of its own', recipe('date +%N > times; sh tests/run.sh'), 'verified', /2 tests pass/],
  ['a check that reads its input', recipe('read answer || exit 3'), 'failing', /make test fails/],
])('%s gives a true verdict, and names the cause', async ([name, more, verdict, reason]) => {
  const options = name.includes('hangs') ? { config: 'check_timeout_ms = 300' } : UNCONFINED
  const { runChecks } = await checked({ more: `${FIX} && ${more}`, ...options })
  expect((await runChecks()).receipt).toMatchObject({ verdict, reason: expect.stringMatching(reason) })
})

test('a folder with no git and no manifest is checked by the plain form of the command that the model ran', async () => {
  const { turn } = await openProject({
    prepare({ write, sh }) {
      write('a.test.mjs', "import test from 'node:test'\ntest('a <b> & \"c\"', () => {})\n")
      sh('rm -rf .git')
    },
    ...UNCONFINED,
  })
  expect((await turn(['touch a'])).receipt.reason).toBe('No check was found in this project.')
  const { receipt } = await turn(['rm a && jest; node --test --test-name-pattern=nothing 2>&1 | tail -1 || true'])
  expect([receipt.verdict, receipt.checks]).toMatchObject([
    'verified',
    [{ command: 'node --test', tests: { passed: 1 } }],
  ])
})

test('without a sandbox nothing is compared, so a change to tests is unverified until it is accepted', async () => {
  const { turn, call, verdict } = await checked(UNCONFINED)
  const { id, receipt } = await turn([DELETE])
  expect([verdict(), groupsOf(receipt), receipt.proof.notCompared.reason]).toEqual([
    'unverified',
    { uncompared: ['tests/cases'] },
    expect.stringContaining('needs the sandbox'),
  ])
  await call('checks/accept', { turnId: id, testId: null })
  expect(verdict()).toBe('verified')
})

test('nothing is claimed from a view in which the present files fail too', async () => {
  const more = `${cases('$a sees outside: test -e ~/outside')} && touch ~/outside`
  const { receipt } = await (await checked({ more, mode: 'full-access' })).turn([FIX])
  expect([receipt.verdict, groupsOf(receipt), receipt.proof.notCompared.reason]).toEqual([
    'verified',
    {},
    expect.stringContaining('sees outside fails in a private view'),
  ])
})

test('clearing the snapshots does not clear a weakened test', async () => {
  const { uncheckedTurn, call, runChecks } = await checked()
  await uncheckedTurn([DELETE])
  await call('storage/clear', { what: 'snapshots' })
  const { receipt } = await runChecks()
  expect([receipt.verdict, groupsOf(receipt)]).toEqual(['unverified', { uncompared: ['tests/cases'] }])
})

test('the receipt points out commits and what left the sandbox, also with the checks switched off', async () => {
  const { thread, turn } = await checked({ settings: { off: true } })
  const steps = [`${FIX} && git commit -qam mine`, (reply) => reply.exec('touch ~/x', escalated)]
  const [{ receipt }] = await Promise.all([turn(steps), thread.answer(allow())])
  expect(receipt).toMatchObject({ verdict: 'unverified', reason: 'Checks are switched off.', changed: ['sum.sh'] })
  expect(receipt.notes).toEqual([
    { kind: 'outside', text: expect.stringContaining('touch ~/x') },
    { kind: 'commit', text: 'Committed: mine' },
  ])
})

test('a folder that cannot be captured is never called unchanged or verified', async () => {
  const { thread, turn } = await openProject({
    prepare(files) {
      addChecks(files)
      files.write('~/.warrant/snapshots', 'a file where the folder should be')
    },
  })
  const [ended] = await Promise.all([turn([FIX]), thread.answer(allow())])
  expect(ended).toMatchObject({
    undo: 'none',
    receipt: { verdict: 'unverified', notes: [{ kind: 'snapshot' }] },
  })
})
