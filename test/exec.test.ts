import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect, test } from 'vitest'
import { connectModel, startApp } from './app.ts'
import { BIN, runCli, runHere, startCli } from './cli.ts'
import { startModel } from './model-server.ts'
import { scratch } from './scratch.ts'
import { page, startSite } from './web-site.ts'

// Each run starts an engine, so one shows several things. Single rules are tested in src/main/{cli,api}.

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
)
const SCHEMA = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'], additionalProperties: false }

async function project(steps, provider = '') {
  const files = scratch()
  const model = await connectModel(files, '', provider)
  model.steps.push(...steps)
  return { files, model }
}

test('--json prints the events of a turn, which is granted its repository and --add-dir and nothing more', async () => {
  const command = 'touch ../at-root ~/extra/added ~/escaped 2> /dev/null; echo hi; exit 3'
  const { files, model } = await project([
    (reply) => reply.exec(command),
    (reply) => reply.patch('*** Add File: new\n+x'),
    (reply) => reply.exec('touch ~/escaped', { sandbox_permissions: 'require_escalated' }),
  ])
  files.sh('mkdir app ~/extra')
  const { code, events } = await runHere(files, [
    'exec',
    '--json',
    '-C',
    'app',
    '--add-dir',
    files.at('~/extra'),
    'Go.',
  ])
  expect(code).toBe(0)
  expect(events).toMatchObject([
    { type: 'thread.started', thread_id: expect.any(String) },
    { type: 'turn.started' },
    { type: 'item.started', item: { type: 'command_execution', status: 'in_progress', exit_code: null } },
    {
      type: 'item.completed',
      item: { id: events[2].item.id, command, aggregated_output: 'hi\n', exit_code: 3, status: 'failed' },
    },
    {
      type: 'item.completed',
      item: { type: 'file_change', changes: [{ path: 'new', kind: 'add' }], status: 'completed' },
    },
    { type: 'item.completed', item: { type: 'approval', allowed: false, decided_by: 'nobody' } },
    { type: 'item.started', item: { type: 'agent_message' } },
    { type: 'item.completed', item: { type: 'agent_message', text: 'Done.' } },
    { type: 'turn.completed', usage: { input_tokens: 400, cached_input_tokens: 0, output_tokens: 40 } },
  ])
  expect(['at-root', '~/extra/added', '~/escaped'].map(files.exists)).toEqual([true, true, false])
  expect(model.requests.at(-1).outputs.at(-1)).toContain('headless')
})

test('images, piped input and a schema reach the model, and a thread resumed by name must fit the schema too', async () => {
  const docs = { url: 'https://docs.example/a', title: 'Docs' }
  const answer = (reply) => {
    reply.say('I will look.')
    reply.search('the count', [docs])
    reply.cite('{"n": 3}', [docs])
  }
  const { files, model } = await project([answer, (reply) => reply.say('{"n": "three"}')], 'hosted_web_search = true')
  for (const name of ['a.png', 'b.png', 'c,d.png']) files.write(name, PNG)
  files.write('shape.json', JSON.stringify(SCHEMA))
  const flags = ['--output-schema', files.at('shape.json'), '-o', files.at('answer'), '--skip-git-repo-check']
  const run = await runCli(files, ['exec', '-i', 'a.png,b.png', '--image', 'c,d.png', ...flags, 'Count.'], {
    input: 'a log\n',
  })
  expect([run.code, run.stdout]).toEqual([0, '{"n": 3}\n'])
  expect(run.stderr).toMatch(
    /I will look\.\nsearch the web for the count[^]*sources:\n {2}Docs <https:\/\/docs.example\/a>/,
  )
  const [{ body, text }] = model.requests
  expect(text).toContain('Count.\n\n<stdin>\na log\n</stdin>')
  expect(JSON.stringify(body).split(PNG.toString('base64'))).toHaveLength(4)
  expect(body.text.format.schema).toEqual(SCHEMA)

  const [, id] = /^thread (.*)/m.exec(run.stderr)
  const { code, events } = await runHere(files, ['exec', ...flags, 'resume', id, 'Again.', '--json'], { cwd: '~' })
  expect(model.requests[1].text).toMatch(/Count\.[^]*Again\./)
  expect([code, events.at(-1).error.message, files.read('answer')]).toEqual([
    1,
    `The answer does not fit ${files.at('shape.json')}: /n must be integer.`,
    '{"n": 3}',
  ])
})

test('a thread in a worktree leaves the folder alone, and is resumed, undone and listed from it', async () => {
  const site = await startSite({ '/': page('text/html', '<title>Guide</title><h1>Install</h1>') })
  const { files, model } = await project([
    (reply) => reply.call('web_fetch', { url: site.url }),
    (reply) => reply.call('spawn_agent', { role: 'explorer', task: 'Look around.' }),
    (reply) => reply.say('The child speaks.'),
    (reply) => reply.exec('cp draft first; touch ~/first'),
  ])
  files.write('app/draft', 'Uncommitted.\n')
  const run = await runHere(files, [
    'exec',
    '--json',
    '--worktree',
    '-C',
    'app',
    '-s',
    'danger-full-access',
    'Copy the draft.',
  ])
  const [{ thread_id: id, worktree }] = run.events
  expect(run.stderr).toContain(`worktree ${worktree.path} on branch ${worktree.branch}`)
  expect(model.requests[1].outputs[0]).toContain('# Install')
  // The child's own items are not among them.
  expect(run.events.filter(({ type }) => type === 'item.completed').map(({ item }) => item)).toMatchObject([
    { type: 'web_fetch', title: 'Guide', status: 'completed' },
    { type: 'child_agent', answer: 'The child speaks.' },
    { type: 'command_execution', exit_code: 0 },
    { type: 'agent_message', text: 'Done.' },
  ])

  model.steps.push(
    (reply) => [reply.say('I will look.'), reply.exec('touch ~/second; cp first second # \u001b[2J')],
    (reply) => ['One.', 'Two.'].map((text) => reply.say(text)),
  )
  const input = Buffer.from('\ufeffFrom\r\nstdin é', 'utf16le')
  const resumed = await runHere(files, ['exec', '-o', 'answer', 'resume', '--last'], { input })
  expect([resumed.code, resumed.stdout, files.read('answer')]).toEqual([0, 'One.\n\nTwo.\n', 'One.\n\nTwo.'])
  expect(model.requests.at(-1).text).toMatch(/Copy the draft\.[^]*From\nstdin é/)
  expect(resumed.stderr).toContain('exit 0')
  expect(resumed.stderr).not.toContain('\u001b')
  expect(['~/first', '~/second'].map(files.exists), 'full access is not inherited').toEqual([true, false])

  const made = () => ['app/first', `${worktree.path}/app/first`, `${worktree.path}/app/second`].map(files.exists)
  expect(made()).toEqual([false, true, true])
  await runHere(files, ['undo', '--last'], { cwd: worktree.path })
  expect(made()).toEqual([false, true, false])

  const { stdout } = await runHere(files, ['threads', '-C', 'app'])
  expect(stdout.split('\n')[1]).toMatch(new RegExp(`^${id} +\\d{4}-.* completed .* project +Copy the draft`))
  expect(stdout).toContain(`[${worktree.branch}]`)
})

test('input that stays open and silent holds nothing up, and the flags of the model and its limits hold', async () => {
  const { files, model } = await project([(reply) => reply.patch('*** Add File: new\n+x')])
  const flags = ['--api', 'chat', '-m', 'other', '--context-window', '50000', '--max-steps', '1', '-s', 'read-only']
  const child = spawn(process.execPath, [BIN, 'exec', ...flags, 'Go.'], { cwd: files.project, env: files.env })
  expect(await once(child, 'close')).toEqual([1, null])
  expect(model.requests).toMatchObject([{ api: 'chat', body: { model: 'other' }, prompt: 'Go.' }])
  expect(files.exists('new')).toBe(false)
  expect(JSON.parse((await runHere(files, ['threads', '--json'])).stdout)).toMatchObject({ state: 'paused' })
})

test.runIf(process.platform === 'linux')('a pipeline is waited for, however slow its first command is', async () => {
  const { files, model } = await project([])
  const pipeline = '{ until grep -qs "to its end" said; do sleep 0.05; done; echo late; } | "$0" "$1" exec Go. 2> said'
  await once(spawn('sh', ['-c', pipeline, process.execPath, BIN], { cwd: files.project, env: files.env }), 'close')
  expect(model.requests[0].text).toContain('Go.\n\n<stdin>\nlate\n</stdin>')
})

test('a run that fails names its cause, and one that cannot start leaves no thread', async () => {
  const files = scratch()
  const model = await startModel([], { key: 'the-right-key' })
  const failure = async (args, env) => {
    const { code, events } = await runHere(files, ['exec', '--json', ...args], { env })
    expect([code, events.at(-1).type]).toEqual([1, 'turn.failed'])
    return events.at(-1).error.message
  }
  const flags = ['--base-url', model.url, '-m', 'test-model']
  expect(await failure(['No key.'], { OPENAI_BASE_URL: model.url })).toMatch(/no API key.*OPENAI_API_KEY/)
  expect(await failure([...flags, 'Wrong key.'], { OPENAI_API_KEY: 'the-wrong-key' })).toMatch(/rejected the API key/)
  expect(await failure([...flags, '-o', 'nowhere/answer', 'No folder.'], {})).toMatch(/nowhere does not exist/)
  model.close()
  const { app } = await startApp(files)
  expect([app.state.threads.map(({ title }) => title), app.state.permissions.grants]).toEqual([['Wrong key.'], []])
})

// Each run after the first resumes the thread, so three runs show both signals and the way on from each.
test('after SIGINT or SIGKILL no process is left, the command is not run again and the thread goes on', async () => {
  const hang = (name) => (reply) =>
    reply.exec(`echo run >> ${name}; echo so far; setsid sleep 600 & sleep 600`, { yield_time_ms: 60_000 })
  const { files, model } = await project([hang('SIGINT'), hang('SIGKILL')])
  for (const { signal, status, args } of [
    { signal: 'SIGINT', status: 130, args: ['Go.'] },
    { signal: 'SIGKILL', status: null, args: ['resume', '--last'] },
  ]) {
    const run = startCli(files, ['exec', '--json', ...args])
    await expect.poll(() => files.exists(signal), { timeout: 30_000 }).toBe(true)

    // Another process leaves a live owner's turn alone, and sees its output once that is saved.
    const other = await startApp(files)
    const [{ id, state }] = other.app.state.threads
    expect(state).toBe('running')
    await expect(other.call('turn/start', { threadId: id, text: 'Me too.' })).rejects.toThrow()
    const output = async () =>
      (await other.call('thread/items', { threadId: id, before: 1000 })).items.at(-1).body.output
    await expect.poll(output, { timeout: 30_000 }).toBe('so far\n')
    await other.close()

    run.child.kill(signal)
    expect((await run.done).code).toBe(status)
    await expect.poll(files.processes, { timeout: 30_000 }).toEqual([])
  }
  expect((await runHere(files, ['exec', 'resume', '--last'])).code).toBe(0)
  expect([files.read('SIGINT'), files.read('SIGKILL'), model.requests.at(-1).outputs]).toEqual([
    'run\n',
    'run\n',
    [expect.stringMatching(/^Process stopped[^]*so far/), expect.stringMatching(/outcome unknown[^]*so far/)],
  ])
})

test('wrong usage exits with 2 and names the cause', async () => {
  const files = scratch()
  for (const [args, cause] of [
    [['exec'], /no prompt/],
    [['exec', '--unheard-of'], /unknown option/],
  ]) {
    expect(await runCli(files, args)).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) })
  }
})

test('doctor reports the sandbox', async () => {
  expect(await runHere(scratch(), ['doctor'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Sandbox +on: bubblewrap/),
  })
})

test('warrant FOLDER starts the desktop app on that folder', async () => {
  const files = scratch()
  files.write('~/electron', '#!/bin/sh\necho "$@"', 0o755)
  const env = { DISPLAY: ':none', WARRANT_ELECTRON: files.at('~/electron') }
  expect((await runCli(files, ['project'], { cwd: '..', env })).stdout).toContain(`=${files.project}\n`)
})

test('without a display, warrant says so and serves the window instead', async () => {
  const run = startCli(scratch(), [])
  await expect.poll(() => run.printed.stdout, { timeout: 30_000 }).toMatch(/http:\/\/127\.0\.0\.1:\d+\/#token=/)
  expect(await (await fetch(/http\S+/.exec(run.printed.stdout)[0])).text()).toContain('<title>Warrant')
  run.child.kill('SIGTERM')
  expect(await run.done).toMatchObject({ code: 0, stderr: expect.stringContaining('no display') })
})
