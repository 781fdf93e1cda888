import { expect, test } from 'vitest'
import { limits } from '../src/shared/limits.ts'
import { openProject, startApp } from './app.ts'

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
)
/** A step that starts no process. */
const read = (reply) => reply.call('read_file', { path: 'README.md' })
const sessionIn = (output) => Number(/session ID (\d+)/.exec(output)?.[1])

function expectEachToExtendTheLast(requests) {
  for (const [index, { body }] of requests.slice(1).entries()) {
    const { input, ...rest } = requests[index].body
    expect({ ...body, input: body.input.slice(0, input.length) }).toEqual({ ...rest, input })
  }
}

test('a turn runs commands and patches, and shows each with its outcome', async () => {
  const { files, thread, turn } = await openProject()
  const { status, outputs, usage } = await turn([
    (reply) => {
      reply.think('Look first.')
      reply.call('update_plan', {
        plan: [
          { step: 'Edit', status: 'completed' },
          { step: 'Check', status: 'pending' },
        ],
      })
    },
    'echo out; echo err > /dev/stderr; exit 7',
    (reply) => reply.patch('*** Update File: README.md\n@@\n-A project.\n+A shop.'),
  ])
  expect([status, usage.inputTokens, files.read('README.md')]).toEqual(['completed', 400, 'A shop.\n'])
  expect(outputs[1]).toBe('Process exited with code 7\nOutput:\nout\nerr\n')
  expect(thread.view.state.items.map(({ body }) => body.type)).toEqual([
    'user_message',
    'reasoning',
    'todo_list',
    'command_execution',
    'file_change',
    'agent_message',
  ])
  expect(thread.items('command_execution')).toMatchObject([
    { status: 'failed', exitCode: 7, output: 'out\nerr\n', sandboxed: true },
  ])
  expect(thread.items('file_change')[0].changes).toMatchObject([
    { path: 'README.md', kind: 'update', added: 1, removed: 1 },
  ])
  expect(thread.summary()).toMatchObject({ title: 'Do the task.', state: 'completed', progress: { done: 1, total: 2 } })
})

test('the prompt holds permissions, instructions, AGENTS.md from the root down, the environment and the message, in that order', async () => {
  const { files, engine, projectId, watchThread, turn } = await openProject({
    config: 'developer_instructions = "Use tabs."',
  })
  files.write('AGENTS.md', Buffer.from('\ufeffRoot rule é\r\n', 'utf16le'))
  files.write('app/AGENTS.md', '\ufeffApp rule\n')
  const on = await watchThread(engine.store.threads.create(projectId, { cwd: files.at('app') }).id)
  const [{ body, text }] = (await turn([], { on, text: 'The task' })).requests
  expect(body).toMatchObject({ store: false, prompt_cache_key: on.id })
  expect(body.input.map(({ role }) => role)).toEqual(['developer', 'developer', 'user', 'user', 'user'])
  expect(text).toMatch(/sandbox[^]*Use tabs\.[^]*:\nRoot rule é\n\n[^]*:\nApp rule\n[^]*project\/app[^]*The task$/)
})

test('an AGENTS.md that leads out of the grant is not read, and one past the limit is cut, and the user is told', async () => {
  const { files, thread, turn } = await openProject()
  files.write('~/secret', 'PRIVATE')
  files.sh('ln -s ~/secret AGENTS.md')
  expect((await turn([])).requests[0].text).not.toContain('PRIVATE')
  files.sh('rm AGENTS.md')
  files.write('AGENTS.md', `${'x'.repeat(limits.projectInstructions)}END`)
  expect((await turn([])).requests[0].text).toContain('x\n[... cut]')
  expect(thread.items('notice').map(({ text }) => text)).toEqual([
    expect.stringContaining('outside the granted'),
    expect.stringContaining('32 KB'),
  ])
})

test('every request extends the last, through a change of mode or AGENTS.md and through a restart', async () => {
  const { files, model, thread, turn, call, close } = await openProject()
  await turn([
    (reply) => {
      reply.think('First.')
      reply.exec('until test -e second; do sleep 0.01; done; echo one')
      reply.think('Second.')
      reply.exec('touch second; echo two')
    },
    async (reply) => {
      await call('thread/setMode', { threadId: thread.id, mode: 'read-only' })
      read(reply)
    },
  ])
  expect(model.requests[1].outputs).toEqual([expect.stringContaining('one'), expect.stringContaining('two')])
  expect(model.requests[2].text).toContain('Mode: read only')
  await close()

  files.write('AGENTS.md', 'A new rule')
  const again = await (await startApp(files)).watchThread(thread.id)
  expect(again.view.state).toEqual({ ...thread.view.state, terminals: [] })
  await again.send('Again.')
  await again.ended()
  expectEachToExtendTheLast(model.requests)
  expect(model.requests.at(-1).text).toMatch(/A new rule[^]*Again\.$/)
})

test('a call starts while its response still streams, a patch waits for the calls before it, and later calls wait for it', async () => {
  const { files, thread, until, turn } = await openProject()
  const { outputs } = await turn([
    async (reply) => {
      reply.exec('echo early; until test -e go; do sleep 0.01; done; echo old > file', { yield_time_ms: 60_000 })
      reply.patch('*** Update File: file\n@@\n-old\n+new')
      reply.call('read_file', { path: 'file' })
      await until(() => thread.items('command_execution')[0]?.output.includes('early'))
      files.write('go', '')
    },
  ])
  expect(outputs[2]).toMatch(/^1\tnew$/m)
})

test('a broken, invalid or unknown call runs nothing, gets an error and leaves a history that servers accept', async () => {
  const { files, thread, turn } = await openProject()
  const { status, outputs, requests } = await turn([
    (reply) => {
      reply.call('exec_command', '{"cmd": "touch ran')
      reply.call('exec_command', { cmd: 'touch ran', tty: 'yes' })
      reply.call('nothing', {})
      reply.exec('touch ran', { workdir: 'missing' })
      reply.exec(`touch ran #${'x'.repeat(limits.command)}`)
      reply.call('write_stdin', { session_id: 99 })
    },
  ])
  expect([status, files.exists('ran')]).toEqual(['completed', false])
  expect(outputs).toEqual(
    [/not valid JSON/, /tty/, /no tool named nothing/, /does not exist/, /120 KB/, /no session 99/].map((cause) =>
      expect.stringMatching(cause),
    ),
  )
  expect(thread.items('tool_error')).toHaveLength(6)
  for (const { arguments: text = '{}' } of requests[1].body.input) expect(() => JSON.parse(text)).not.toThrow()
})

test('null stands for an argument that was left out', async () => {
  const { turn } = await openProject()
  const { outputs } = await turn([(reply) => reply.call('read_file', { path: 'README.md', start_line: null })])
  expect(outputs[0]).toContain('A project.')
})

test('the model types into a running command, and Ctrl-C reaches only that command', async () => {
  const { thread, until, turn } = await openProject()
  const printed = (text) => until(() => thread.items('command_execution')[0].output.includes(text))
  const type =
    (chars, yield_time_ms) =>
    (reply, { outputs }) =>
      reply.call('write_stdin', { session_id: sessionIn(outputs[0]), chars, yield_time_ms })
  const { outputs } = await turn([
    (reply) =>
      reply.exec('trap "echo caught" INT; echo ready; until read name; do :; done; echo "hello $name"', {
        tty: true,
        yield_time_ms: 0,
      }),
    async (reply, request) => {
      await printed('ready')
      type('\u0003', 0)(reply, request)
    },
    async (reply, request) => {
      await printed('caught')
      type('there\n', 30_000)(reply, request)
    },
  ])
  expect(outputs[2]).toMatch(/^Process exited with code 0\n[^]*hello there\n$/)
})

test('a command without a terminal has no input, and a background child does not hold up its result', async () => {
  const { files, turn, close } = await openProject()
  const { outputs } = await turn(['cat; sleep 600 & echo started'])
  expect(outputs[0]).toBe('Process exited with code 0\nOutput:\nstarted\n')
  expect(files.processes()).not.toEqual([])
  await close()
  expect(files.processes()).toEqual([])
})

test.for(['auto', 'full-access'])('a timeout ends the whole process tree in %s mode', async (mode) => {
  const { files, thread, turn } = await openProject({ mode })
  const { outputs } = await turn([
    (reply) => reply.exec('trap "" TERM; (setsid sleep 600 &); echo so far; sleep 600', { timeout_ms: 1500 }),
  ])
  expect(outputs[0]).toMatch(/^Process timed out[^]*so far/)
  expect(thread.items('command_execution')).toMatchObject([{ timedOut: true, exitCode: null, status: 'failed' }])
  await expect.poll(files.processes, { timeout: 10_000 }).toEqual([])
})

test('long output is cut for the model and the window, and all of it is readable in the sandbox', async () => {
  const { thread, turn } = await openProject()
  const { outputs } = await turn([
    'seq -f "𝄞 %.0f" 100000',
    (reply, request) => reply.exec(`wc -l < '${/Full output: (.+)/.exec(request.outputs[0])?.[1]}'`),
  ])
  expect(Buffer.byteLength(outputs[0])).toBeLessThanOrEqual(limits.toolResult)
  expect(outputs[0]).toMatch(/\n𝄞 1\n[^]*𝄞 100000\n$/u)
  expect(outputs[1]).toMatch(/\n100000\n$/)
  expect(thread.items('command_execution')[0]).toMatchObject({
    outputCut: true,
    output: expect.stringMatching(/100000\n$/),
  })
})

test('an image is judged by its content, also in the temporary folder, and kept as it was seen', async () => {
  const { files, thread, turn, call } = await openProject()
  files.write('picture.txt', PNG)
  files.write('fake.png', 'words')
  files.write('~/private.png', PNG)
  const view = (path) => (reply) => reply.call('view_image', { path })
  const { outputs, requests } = await turn([
    view('fake.png'),
    view('~/private.png'),
    'mv picture.txt /tmp/shot; ln -s ~/private.png /tmp/link',
    view('/tmp/link'),
    view('/tmp/shot'),
  ])
  expect(outputs).toEqual(
    [/not a PNG/, /outside the granted/, /code 0/, /outside the granted/, /follows/].map((text) =>
      expect.stringMatching(text),
    ),
  )
  const url = `data:image/png;base64,${PNG.toString('base64')}`
  expect(requests.at(-1).body.input.at(-1).content[1].image_url).toBe(url)
  expect(await call('image/read', { itemId: thread.items('image_view')[0].id })).toBe(url)
})

test('a turn pauses at the step limit, and Continue goes on', async () => {
  const { thread, turn, call } = await openProject({ maxSteps: 2 })
  expect(await turn([read, read, read])).toMatchObject({
    status: 'paused',
    error: expect.stringContaining('2 steps'),
  })
  await call('turn/continue', { threadId: thread.id })
  expect(await thread.ended()).toMatchObject({ status: 'completed' })
  expect(thread.items('exploration')).toHaveLength(3)
})
