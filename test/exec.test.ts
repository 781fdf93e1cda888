import { expect, test } from 'vitest'
import { connectModel, startApp } from './app.ts'
import { runCli, startCli } from './cli.ts'
import { startModel } from './model-server.ts'
import { scratch } from './scratch.ts'

async function project(...steps) {
  const files = scratch()
  const model = await connectModel(files)
  model.steps.push(...steps)
  return { files, model }
}

test('--json prints the events of a turn, one a line', async () => {
  const { files } = await project(
    (reply) => reply.exec('echo hi; exit 3'),
    (reply) => reply.patch('*** Add File: new\n+x'),
  )
  const { code, events } = await runCli(files, ['exec', '--json', 'Go.'])
  expect(code).toBe(0)
  expect(events).toMatchObject([
    { type: 'thread.started', thread_id: expect.any(String) },
    { type: 'turn.started' },
    { type: 'item.started', item: { type: 'command_execution', status: 'in_progress', exit_code: null } },
    {
      type: 'item.completed',
      item: {
        id: events[2].item.id,
        command: 'echo hi; exit 3',
        aggregated_output: 'hi\n',
        exit_code: 3,
        status: 'failed',
      },
    },
    {
      type: 'item.completed',
      item: { type: 'file_change', changes: [{ path: 'new', kind: 'add' }], status: 'completed' },
    },
    { type: 'item.started', item: { type: 'agent_message' } },
    { type: 'item.completed', item: { type: 'agent_message', text: 'Done.' } },
    { type: 'turn.completed', usage: { input_tokens: 300, cached_input_tokens: 0, output_tokens: 30 } },
  ])
})

test('without --json only the answer is on stdout, and the prompt may come on stdin', async () => {
  const { files, model } = await project((reply) => reply.exec('echo "\u001b[2J"'))
  const input = Buffer.from('\ufeffFrom\r\nstdin é', 'utf16le')
  const { code, stdout, stderr } = await runCli(files, ['exec', '-o', 'answer'], { input })
  expect([code, stdout, files.read('answer'), model.requests[0].prompt]).toEqual([
    0,
    'Done.\n',
    'Done.',
    'From\nstdin é',
  ])
  expect(stderr).toContain('exit 0')
  expect(stderr).not.toContain('\u001b')
})

test('resume goes on in the latest or a named thread, which the window lists too', async () => {
  const { files, model } = await project()
  const first = await runCli(files, ['exec', '--json', 'One.'])
  await runCli(files, ['exec', 'Two.'])
  await runCli(files, ['exec', 'resume', '--last', 'Three.'])
  await runCli(files, ['exec', 'resume', first.events[0].thread_id, 'Four.', '--json'], { cwd: '~' })
  expect(model.requests.map(({ text }) => text.match(/\b(One|Two|Three|Four)\./g).join(' '))).toEqual([
    'One.',
    'Two.',
    'Two. Three.',
    'One. Four.',
  ])
  const { app } = await startApp(files)
  expect(app.state.threads.map(({ title }) => title)).toEqual(['One.', 'Two.'])
  expect(app.state.permissions.grants).toEqual([])
})

test('a run is granted its repository and --add-dir, and nobody approves anything more', async () => {
  const { files, model } = await project((reply) => {
    reply.exec('touch ../at-root ~/extra/added ~/escaped')
    reply.exec('touch ~/escaped', { sandbox_permissions: 'require_escalated' })
  })
  files.sh('mkdir app ~/extra')
  await runCli(files, ['exec', '-C', 'app', '--add-dir', files.at('~/extra'), 'Go.'])
  expect(['at-root', '~/extra/added', '~/escaped'].map(files.exists)).toEqual([true, true, false])
  expect(model.requests[1].outputs[1]).toContain('headless')
})

test('a resumed run does not inherit full access', async () => {
  const { files, model } = await project((reply) => reply.exec('touch ~/first'))
  await runCli(files, ['exec', '-s', 'danger-full-access', 'Go.'])
  model.steps.push((reply) => reply.exec('touch ~/second'))
  await runCli(files, ['exec', 'resume', '--last', 'Again.'])
  expect(['~/first', '~/second'].map(files.exists)).toEqual([true, false])
})

test.for([
  [['exec', '-C', 'nowhere', 'Go.'], 1, /nowhere does not exist/],
  [['exec', '-C', '../..', 'Go.'], 1, /home folder/],
  [['exec', 'resume', '--last', 'Go.'], 1, /no thread in/],
  [['exec', 'resume', 'unknown', 'Go.'], 1, /no thread unknown/],
  [['exec'], 2, /no prompt/],
  [['exec', 'resume'], 2, /--last/],
  [['exec', '--base-url', 'localhost:1', 'Go.'], 2, /http:\/\//],
  [['exec', '--max-steps', 'many', 'Go.'], 2, /whole number/],
  [['exec', '--unheard-of'], 2, /unknown option/],
])('warrant %j exits with %i and names the cause', async ([args, status, cause]) => {
  const { files, model } = await project()
  const { code, stderr } = await runCli(files, args)
  expect([code, stderr, model.requests]).toEqual([status, expect.stringMatching(cause), []])
})

test('no key, a wrong key, an unreachable server and a malformed config each name their cause', async () => {
  const files = scratch()
  const model = await startModel([], { key: 'the-right-key' })
  const failure = async (args, env) => {
    const { code, events } = await runCli(files, ['exec', '--json', ...args, 'Go.'], { env })
    expect([code, events.at(-1).type]).toEqual([1, 'turn.failed'])
    return events.at(-1).error.message
  }
  const flags = ['--base-url', model.url, '-m', 'test-model']
  expect(await failure([], { OPENAI_BASE_URL: model.url })).toMatch(/no API key.*OPENAI_API_KEY/)
  expect(await failure(flags, { OPENAI_API_KEY: 'the-wrong-key' })).toMatch(/rejected the API key/)
  model.close()
  expect(await failure(flags, {})).toMatch(/nothing is listening/)
  files.write('~/.warrant/config.toml', '# Mine\nmodel = \n')
  expect(await failure(flags, {})).toMatch(/config\.toml, line 2/)
})

test.for([
  ['SIGINT', 130, /^Process stopped[^]*so far/],
  ['SIGKILL', null, /outcome unknown[^]*so far/],
])(
  'after %s no process is left, the command is not run again and the thread goes on',
  async ([signal, status, told]) => {
    const { files, model } = await project((reply) =>
      reply.exec('echo run >> runs; echo so far; setsid sleep 600 & sleep 600', { yield_time_ms: 60_000 }),
    )
    const run = startCli(files, ['exec', '--json', 'Go.'])
    await expect.poll(() => files.exists('runs'), { timeout: 30_000 }).toBe(true)

    // Another process leaves a live owner's turn alone, and sees its output once that is saved.
    const other = await startApp(files)
    const [{ id, state }] = other.app.state.threads
    expect(state).toBe('running')
    await expect(other.call('turn/start', { threadId: id, text: 'Me too.' })).rejects.toThrow()
    await expect
      .poll(() => other.engine.timeline.page(id).items.at(-1).body.output, { timeout: 30_000 })
      .toBe('so far\n')
    await other.close()

    run.child.kill(signal)
    expect((await run.done).code).toBe(status)
    await expect.poll(files.processes, { timeout: 30_000 }).toEqual([])
    expect((await runCli(files, ['exec', 'resume', '--last'])).code).toBe(0)
    expect([files.read('runs'), model.requests.at(-1).outputs]).toEqual(['run\n', [expect.stringMatching(told)]])
  },
)

test('doctor reports the sandbox', async () => {
  const { files } = await project()
  expect(await runCli(files, ['doctor'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Sandbox +on: bubblewrap/),
  })
})

test('without a display, warrant says so and serves the window instead', async () => {
  const run = startCli(scratch(), [])
  await expect.poll(() => run.printed.stdout, { timeout: 30_000 }).toMatch(/http:\/\/127\.0\.0\.1:\d+\/#token=/)
  expect(await (await fetch(/http\S+/.exec(run.printed.stdout)[0])).text()).toContain('<title>Warrant')
  run.child.kill('SIGTERM')
  expect(await run.done).toMatchObject({ code: 0, stderr: expect.stringContaining('no display') })
})

test("a run's flags do not stay with the thread, a refused run leaves none, and --last prefers this folder's", async () => {
  const { files, model } = await project()
  files.sh('mkdir a b')
  await runCli(files, ['exec', '-C', 'a', '-s', 'danger-full-access', 'In a.'])
  await runCli(files, ['exec', '-C', 'b', 'In b.'])
  await runCli(files, ['exec', '--base-url', model.url, '-o', 'nowhere/answer', 'Refused.'])
  await runCli(files, ['exec', '-C', 'a', 'resume', '--last', 'Again.'])
  expect(model.requests.at(-1).text).toContain('In a.')
  files.write('~/.warrant/config.toml', '')
  await runCli(files, ['exec', 'No key.'])
  expect((await startApp(files)).app.state.threads).toMatchObject([
    { title: 'In a.', mode: 'auto' },
    { title: 'In b.' },
  ])
})

test('the answer is what the model said after its last call', async () => {
  const announce = (reply) => {
    reply.say('I will look.')
    reply.exec('true')
  }
  const { files } = await project(announce, (reply) => ['One.', 'Two.'].map((text) => reply.say(text)))
  expect((await runCli(files, ['exec', 'Go.'])).stdout).toBe('One.\n\nTwo.\n')
})
