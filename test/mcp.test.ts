import { once } from 'node:events'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { allow, deny, startApp } from './app.ts'
import {
  answering,
  CONTEXT7,
  EVERYTHING,
  FILESYSTEM,
  node,
  odd,
  openWith,
  patiently,
  startEverythingOverHttp,
  surely,
  traced,
  calling,
} from './mcp.test.fixture.ts'

test('the reference server’s tools, resources, prompts and forms work over stdio', async () => {
  const { turn, thread, call, server } = await openWith(() => ({
    all: { ...node(EVERYTHING, 'stdio'), disabled_tools: ['get-sum'] },
  }))

  const { outputs, requests } = await turn([
    calling('mcp__all__echo', { message: 'héllo' }),
    calling('mcp__all__get-tiny-image'),
    calling('mcp__all__get-structured-content', { location: 'Chicago' }),
    calling('mcp__all__get-resource-links', { count: 1 }),
    calling('mcp__all__get-resource-reference', { resourceType: 'Text', resourceId: null }),
    calling('read_mcp_resource', { server: 'all' }),
    calling('read_mcp_resource', { server: 'all', uri: 'demo://resource/dynamic/text/7' }),
    calling('mcp__all__echo', { message: 5 }),
    calling('mcp__all__get-sum', { a: 1, b: 2 }),
  ])
  expect(outputs).toEqual([
    'Echo: héllo',
    expect.stringContaining('[image]'),
    expect.stringMatching(/^\{"temperature":\d+[^\n]*\}$/),
    expect.stringMatching(/\[resource demo:\/\/resource\/dynamic\/\w+\/1: /),
    expect.stringContaining('Resource 1: This is a plaintext resource'),
    expect.stringMatching(/architecture\.md[^]*dynamic\/text\/\{resourceId\}/),
    expect.stringContaining('Resource 7'),
    expect.stringMatching(/^error: .*expected string/),
    expect.stringContaining('there is no tool named mcp__all__get-sum'),
  ])
  expect(JSON.stringify(requests[2].body.input)).toContain('data:image/png;base64,')
  const [echo, image] = thread.items('mcp_tool_call')
  expect(echo).toMatchObject({ server: 'all', tool: 'echo', status: 'completed', result: 'Echo: héllo' })
  expect(await call('image/read', { itemId: image.id, index: 0 })).toMatch(/^data:image\/png/)
  expect(server('all').state).toBe('running')

  const threadId = thread.id
  expect(await call('mcp/prompts', { threadId })).toContainEqual(
    expect.objectContaining({ server: 'all', name: 'args-prompt' }),
  )
  const prompt = (given) => call('mcp/prompt', { threadId, server: 'all', name: 'args-prompt', arguments: given })
  expect(await prompt({ city: 'Oslo', state: '' })).toBe("What's weather in Oslo?")
  await expect(prompt({})).rejects.toThrow('It needs city')

  const asking = turn([calling('mcp__all__trigger-elicitation-request')])
  const form = await thread.answer(answering({ integer: 500, email: 'nobody', check: true }))
  expect(new Set(form.fields.map(({ type }) => type)).size).toBe(6)
  expect(form.fields.at(-1).options[0]).toEqual({ value: 'pet-1', label: 'Cats' })
  const again = await thread.answer(answering({ name: 'Ada', integer: 7, homepage: '', unasked: 'x' }))
  expect(again.message).toMatch(/String is required.\n.*email.*\nInteger must be <= 100/)
  expect(again.fields.find(({ name }) => name === 'check').initial).toBe(true)
  const [result] = (await asking).outputs
  expect(JSON.parse(result.split('Raw result: ')[1])).toEqual({
    action: 'accept',
    content: { name: 'Ada', integer: 7 },
  })
})

test('over HTTP the reference server answers and asks too, and a question ends with its server', async () => {
  const http = await startEverythingOverHttp()
  const { turn, thread, until } = await openWith(() => ({ all: { url: http.url, ...surely } }))
  const asking = turn([
    calling('mcp__all__echo', { message: 'héllo' }),
    calling('mcp__all__trigger-elicitation-request'),
  ])
  await thread.answer(answering({ name: 'Ada' }))
  expect((await asking).outputs).toEqual(['Echo: héllo', expect.stringContaining('"name": "Ada"')])

  const cutOff = turn([calling('mcp__all__trigger-elicitation-request')])
  await thread.question()
  http.child.kill('SIGKILL')
  expect((await cutOff).outputs).toEqual([expect.stringContaining('outcome unknown')])
  await until(() => thread.items('approval').at(-1).status !== 'in_progress')
})

test('a call asks until its tool is allowed, and what it writes is in the receipt and can be undone', async () => {
  const servers = (files) => ({ fs: node(FILESYSTEM, files.project) })
  const { turn, thread, files, call, app } = await openWith(servers, { mode: 'auto' })
  const write = (name) => calling('mcp__fs__write_file', { path: files.at(name), content: 'New.\n' })

  const [denied] = await Promise.all([turn([write('a.txt')]), thread.answer(deny('Not that.'))])
  expect([denied.outputs, files.exists('a.txt')]).toEqual([[expect.stringContaining('Not that.')], false])

  const [written, asked] = await Promise.all([turn([write('a.txt'), write('b.txt')]), thread.answer(allow('always'))])
  expect(asked).toMatchObject({ kind: 'tool', server: 'fs', tool: 'write_file' })
  expect(written.outputs[0]).toBe(`Successfully wrote to ${files.at('a.txt')}`)
  expect(thread.items('mcp_tool_call').map(({ allowedBy }) => allowedBy)).toEqual(['user', 'rule'])
  expect(JSON.stringify(written.receipt)).toContain('called write_file of the MCP server fs')
  await call('undo/apply', { turnId: written.id, action: 'undo', picked: [] })
  expect([files.exists('a.txt'), files.exists('b.txt')]).toEqual([false, false])

  const [{ settings }] = app.state.mcp
  const transport = { ...settings.transport, args: [FILESYSTEM, files.home] }
  await call('mcp/save', { previous: 'fs', settings: { ...settings, transport } })
  const [, askedAgain] = await Promise.all([turn([write('c.txt')]), thread.answer(deny())])
  expect(askedAgain.identity).not.toBe(asked.identity)
})

test('Context7 starts and lists its tools without a request to its API', async () => {
  let requests = 0
  const api = createServer((_request, response) => (requests++, response.writeHead(503).end())).listen(0, '127.0.0.1')
  onTestFinished(() => void api.close())
  await once(api, 'listening')
  // Without the second, it asks its API at the start which tools to list.
  const env = {
    CONTEXT7_API_URL: `http://127.0.0.1:${api.address().port}`,
    CONTEXT7_EXPERIMENTAL: 1,
    OTEL_SDK_DISABLED: true,
  }
  const { turn } = await openWith(() => ({ context7: { ...node(CONTEXT7), env } }))
  const [{ tools }] = (await turn([])).requests
  expect(tools).toEqual(expect.arrayContaining(['mcp__context7__query-docs', 'mcp__context7__resolve-library-id']))
  expect(requests).toBe(0)
})

test('a call that times out or loses its server has an unknown outcome and is not sent again', async () => {
  const { turn, thread, files, server, call, until } = await openWith((files) => ({
    odd: odd(files),
    hasty: { ...odd(files), env: { TRACE: files.at('~/hasty') }, tool_timeout_sec: 0.1 },
  }))
  const [hello, crash] = [calling('mcp__odd__hello'), calling('mcp__odd__crash')]
  const crashed = expect.stringMatching(/^error: outcome unknown: It exited with code 3/)
  expect((await turn([calling('mcp__hasty__hang'), crash, hello, crash, crash])).outputs).toEqual([
    expect.stringMatching(/^error: outcome unknown: it did not answer within 0.1 s/),
    crashed,
    'Hello.',
    crashed,
    crashed,
  ])
  expect((await turn([crash, hello])).outputs).toEqual([
    crashed,
    expect.stringMatching(/nothing ran[^]*started again in/),
  ])
  expect(files.read('~/hasty')).toBe('start\nhang\n')
  expect(traced(files).join(' ')).toBe('start crash start hello crash start crash start crash')
  expect(thread.items('mcp_tool_call').filter(({ outcomeUnknown }) => !outcomeUnknown)).toMatchObject([
    { tool: 'hello' },
  ])
  expect(server('odd')).toMatchObject({ state: 'failed', cause: expect.stringContaining('Out of cheese') })
  await call('mcp/restart', { name: 'odd', projectId: null })
  await until(() => server('odd').state === 'running')
})

test('a slow, dead or malformed server costs a notice, and only a required one fails the turn', async () => {
  const { turn, thread, call, files, server } = await openWith((files) => ({
    bad: { args: 'x' },
    gone: { command: 'no-such-program' },
    odd: odd(files),
    slow: { command: 'sleep', args: [600], startup_timeout_sec: 600 },
  }))
  expect(await turn([calling('mcp__odd__hello')])).toMatchObject({ status: 'completed', outputs: ['Hello.'] })
  await turn([])
  expect(thread.items('notice').map(({ text }) => text)).toEqual([
    expect.stringMatching(/config\.toml, line \d+: \[mcp_servers\.bad\]: args: /),
    expect.stringContaining('There is no program no-such-program'),
    expect.stringContaining('slow is still starting'),
  ])

  await call('mcp/save', {
    previous: 'slow',
    settings: { ...server('slow').settings, required: true, startupTimeoutSec: 0.1 },
  })
  const failed = await turn([])
  expect(failed).toMatchObject({
    status: 'failed',
    requests: [],
    error: expect.stringMatching(/slow is required.*0.1 s/),
  })
  await call('mcp/remove', { name: 'odd' })
  await expect.poll(files.processes, patiently).toEqual([])
})

test('a changed list of tools reaches the next request, and past a few dozen the model finds them by search', async () => {
  const { turn, thread, files, close, newThread, model } = await openWith((files) => ({ odd: odd(files) }))
  const mcp = ({ tools }) => tools.filter((name) => name.includes('mcp'))
  const many = Array.from({ length: 60 }, (_, index) => `filler_${index}`)
  const { requests, outputs } = await turn([
    calling('mcp__odd__grow', { names: ['createInvoice'] }),
    calling('mcp__odd__grow', { names: many }),
    calling('search_mcp_tools', { query: 'create invoices' }),
    calling('mcp__odd__createInvoice'),
  ])
  expect(requests.map((request) => mcp(request).length)).toEqual([8, 9, 1, 2, 2])
  expect(mcp(requests[1])).toEqual(mcp(requests[1]).toSorted())
  expect(outputs.at(-1)).toBe('This is createInvoice.')
  expect(mcp((await turn([], { on: await newThread() })).requests[0])).toEqual(['search_mcp_tools'])

  await close()
  const again = await (await startApp(files)).watchThread(thread.id)
  model.steps.push(calling('mcp__odd__grow', { names: [...many, 'createInvoice'] }))
  await again.send()
  await again.ended()
  expect(mcp(model.requests.at(-1))).toEqual(['search_mcp_tools', 'mcp__odd__createInvoice'])
})

test('threads share one process, and each gets its own call’s questions', async () => {
  const { thread, newThread, model, files, until } = await openWith((files) => ({
    odd: odd(files),
  }))
  const step = (reply, { prompt, outputs }) =>
    outputs.length > 0
      ? reply.say(outputs[0])
      : reply.call(prompt === 'hold' ? 'mcp__odd__hold' : 'mcp__odd__ask', {
          message: prompt,
          ...(prompt === 'c' && { url: 'https://example.invalid/pay' }),
        })
  model.steps.push(...Array(8).fill(step))
  const [a, b, c] = [await newThread(), await newThread(), await newThread()]
  await thread.send('hold')
  await expect.poll(() => traced(files), patiently).toContain('hold')
  await a.send('a')
  await a.question()
  await b.send('b')
  await b.question()
  await c.send('c')
  const asked = await Promise.all([a, b, c].map((each) => each.question()))
  expect(asked.map(({ request }) => [request.message, request.url])).toEqual([
    ['a', null],
    ['b', null],
    ['c', 'https://example.invalid/pay'],
  ])

  await Promise.all([a.answer(answering({ word: 'yes' })), b.answer(deny()), c.answer(allow())])
  const results = [thread, a, b, c].map((each) => until(() => each.items('mcp_tool_call')[0].result))
  expect(await Promise.all(results)).toEqual([
    'Released.',
    '{"action":"accept","content":{"word":"yes"}}',
    '{"action":"decline"}',
    '{"action":"accept"}',
  ])
  expect(traced(files).filter((line) => line === 'start')).toHaveLength(1)
})
