import { expect, test } from 'vitest'
import { allow, connectModel, startApp } from './app.ts'
import { addChecks, cases, checked, code, DELETE, FIX, groupsOf, LINT, UNCONFINED, WRONG } from './checked.ts'
import { runHere } from './cli.ts'
import { openParallel } from './parallel.ts'
import { scratch } from './scratch.ts'

test('a verdict goes stale with the files, holds again when they come back, and is renewed without the model', async () => {
  const { files, model, turn, until, verdict, runChecks } = await checked(UNCONFINED)
  await turn([FIX])
  files.sh(WRONG)
  await until(() => verdict() === 'stale')
  files.sh(`${FIX} && echo more > ignored.log`)
  await until(() => verdict() === 'verified')
  files.sh(code('7'))
  expect([(await runChecks()).kind, verdict(), model.requests.length]).toEqual(['checks', 'failing', 2])
  expect((await turn([])).requests[0].text).toContain('sum 2 3 is 7')
})

test('a thread that ends out of view has its real verdict, and one whose files changed while Warrant was closed is stale', async () => {
  const { files, model, app, call, until, close, projectId } = await checked(UNCONFINED)
  const { id: threadId } = await call('thread/create', { projectId })
  const verdictIn = ({ state }) => state.threads.find(({ id }) => id === threadId).receipt?.verdict
  model.steps.push((reply) => reply.exec(FIX))
  await call('turn/start', { threadId, text: 'Fix it.', worktree: { kind: 'files' } })
  expect(await until(() => verdictIn(app))).toBe('verified')
  const { path } = (await call('thread/read', { threadId })).worktree
  await close()

  files.write(`${path}/README.md`, 'Edited.\n')
  const later = await startApp(files)
  await later.call('verdicts/refresh')
  expect(verdictIn(later.app)).toBe('stale')
})

test('only verified work is committed, all of it, and none of the user’s', async () => {
  const { files, turn } = await checked({ settings: { commit: true }, more: LINT, ...UNCONFINED })
  files.sh('echo mine > staged; git add staged; echo mine > loose')
  await turn([`${WRONG}; rm README.md; touch "it's *"`, 'make lint', 'make test && git status'])
  expect(files.sh('git log -1 --format=%s')).toBe('checks\n')
  await turn([FIX], { text: 'Make it add' })
  expect([files.sh('git show --name-status --format=%s'), files.sh('git status --porcelain')]).toEqual([
    "Make it add\n\nD\tREADME.md\nA\tit's *\nM\tsum.sh\n",
    'A  staged\n?? loose\n',
  ])
})

test('Stop ends a turn whose commit waits for approval', async () => {
  const { thread, turn, call } = await checked({ backend: null, mode: 'ask', settings: { commit: true } })
  const ended = turn([FIX])
  await thread.answer(allow())
  await thread.answer(allow())
  expect((await thread.question()).request.command).toContain('commit')
  await call('turn/stop', { threadId: thread.id })
  expect((await ended).status).toBe('stopped')
})

test('an error in the middle of the checks is named as the reason that they gave no verdict', async () => {
  const { engine, turn, thread } = await checked(UNCONFINED)
  const { checkMemory } = engine.store
  const update = checkMemory.update.bind(checkMemory)
  checkMemory.update = (id, change) => {
    if (change.surroundings) throw new Error('The disk is full.')
    return update(id, change)
  }
  await turn([FIX])
  expect(thread.summary().receipt).toMatchObject({ verdict: 'unverified' })
  expect(JSON.stringify(engine.store.turns.find(thread.summary().receipt.turnId).receipt)).toContain(
    'The disk is full.',
  )
})

test('work that fails its checks comes home only if the user says so', async () => {
  const { files, inWorktree, land, call } = await checked({ open: openParallel, ...UNCONFINED })
  const thread = await inWorktree('Try', [WRONG])
  expect(await land(thread, 'squash')).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('1 test fails'),
  })
  await call('landing/start', { threadId: thread.id, method: 'squash', message: 'Anyway', anyway: true })
  await thread.ended()
  expect(files.sh('git log -1 --format=%s')).toBe('Anyway\n')
})

test('a fork holds all the work of its files, weakened tests included, and an undone request is no goal', async () => {
  const { uncheckedTurn, call, watchThread, runChecks } = await checked()
  await uncheckedTurn([DELETE], { text: 'Make it green' })
  const { id: turnId } = await uncheckedTurn(['touch extra'], { text: 'Add an extra' })
  await call('undo/apply', { action: 'undo', turnId, picked: [] })
  const fork = await watchThread((await call('thread/fork', { turnId, at: 'after', rewind: null, text: null })).id)
  expect(groupsOf((await runChecks('again', fork)).receipt)).toEqual({ weakened: ['adds'] })
  const { text } = await call('thread/export', { threadId: fork.id, format: 'markdown' })
  expect(text).toMatch(
    /\*\*unverified\*\*[^]*> Make it green\n\n## Changes\n\n- `tests\/cases`: changed, \+0 −1\n\n[^]*Weakened/,
  )
})

test('uncommitted work is judged whoever made it, also from a read-only thread, and does not replace the thread’s verdict', async () => {
  const { files, thread, turn, call, verdict, runChecks } = await checked()
  await turn([`${DELETE} && git commit -qam tidy`])
  await call('thread/setMode', { threadId: thread.id, mode: 'read-only' })
  files.sh(`${FIX} && ${cases('$a adds again: touch made.log && test $(sum 1 1) = 2')}`)
  const { receipt } = await runChecks('uncommitted')
  expect([receipt.verdict, groupsOf(receipt)]).toEqual(['verified', { failWithoutChange: ['adds again'] }])
  expect([verdict(), files.exists('made.log')]).toEqual(['stale', false])
})

test('the hand-off and the full output come from what happened', async () => {
  const { thread, turn, call } = await checked()
  const plan = (reply) => reply.call('update_plan', { plan: [{ step: 'Document it', status: 'pending' }] })
  const steps = [plan, FIX, 'seq -f "é %.0f" 100000', (reply) => reply.say('Done. Should <b> stay?')]
  await turn(steps, { text: 'Fix the sum' })
  const { name, text } = await call('thread/export', { threadId: thread.id, format: 'markdown' })
  expect(name).toBe('fix-the-sum.md')
  expect(text).toMatch(
    /Branch `main` at `\w+`[^]*\*\*verified\*\*[^]*> Fix the sum[^]*`sum.sh`: changed, \+1 −1[^]*make test passed[^]*without this change:\n {2}- `adds`[^]*Document it[^]*Should \\<b\\> stay\?/,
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

test('exec fails only under --check, --no-checks runs nothing, and threads lists the present verdict', async () => {
  const files = scratch()
  const model = await connectModel(files)
  addChecks(files)
  async function exec(command, ...flags) {
    if (command) model.steps.push((reply) => reply.exec(command))
    const { code: status, events } = await runHere(files, ['exec', '--json', ...flags, 'Go.'])
    return [status, events.at(-1).receipt]
  }
  expect(await exec(null, '--check', 'make test')).toMatchObject([1, { verdict: 'failing', tests: { failed: 1 } }])
  expect(await exec(WRONG, '--no-checks')).toMatchObject([0, { verdict: 'unverified', checks: [] }])
  expect(await exec(code('7'))).toMatchObject([
    0,
    { verdict: 'failing', changed: ['sum.sh'], tests: { newly_failing: ['keeps zero'] } },
  ])
  files.sh(FIX)
  expect((await runHere(files, ['threads', '--json'])).events[0].verdict).toBe('stale')
})

test('warrant check needs no model, leaves no thread, and passes a mere change of behaviour', async () => {
  const files = scratch()
  addChecks(files, FIX)
  const check = async (...flags) => runHere(files, ['check', ...flags])
  files.sh(`git checkout -qb topic && ${code('$2 ? $1 + $2 : 0')} && ${cases('s/= 2$/= 0/')} && git commit -qam zero`)
  expect(await check('--json')).toMatchObject({ code: 0, events: [{ verdict: 'unchanged' }] })
  expect(await check('--json', '--base', 'main')).toMatchObject({
    code: 0,
    events: [{ verdict: 'unverified', changed: ['sum.sh', 'tests/cases'], tests: { weakened: ['keeps zero'] } }],
  })
  files.sh(cases('$a is <b>: skip'))
  expect(await check()).toMatchObject({ code: 1, stdout: expect.stringMatching(/^unverified[^]*is <b> is skipped/) })
  expect(await check('--base', 'nowhere')).toMatchObject({ code: 2, stderr: expect.stringContaining('nowhere') })
  expect(files.sh('ls ~/.warrant/threads')).toBe('')
})
