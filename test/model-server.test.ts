import OpenAI from 'openai'
import { expect, onTestFinished, test } from 'vitest'
import { SCRIPTED_REASONING } from '../src/main/sample/response-stream.ts'
import { startModel } from './model-server.ts'

const user = (content) => ({ role: 'user', content })

async function connect(script, options?) {
  const model = await startModel(script, options)
  onTestFinished(model.close)
  const client = new OpenAI({ baseURL: model.url, apiKey: 'right', maxRetries: 0 })
  const body = (more) => ({ model: 'test-model', store: false, input: [user('hi')], ...more })
  const ask = (more = {}) => client.responses.stream(body(more)).finalResponse()
  const stream = () => client.responses.create({ model: 'test-model', store: false, stream: true, input: [] })
  return { model, client, ask, stream }
}

test('the SDK assembles a scripted response, and its replay is accepted', async () => {
  const { model, ask } = await connect([
    (reply) => {
      reply.think('Look first.')
      reply.say('Reading the file.')
      reply.exec('cat a')
      reply.usage.inputTokens = 7
    },
  ])
  const { output, usage } = await ask()
  expect(output).toMatchObject([
    { summary: [{ text: 'Look first.' }] },
    { content: [{ text: 'Reading the file.' }] },
    { name: 'exec_command', arguments: '{"cmd":"cat a"}' },
  ])
  expect(usage.input_tokens).toBe(7)

  const result = { type: 'function_call_output', call_id: output[2].call_id, output: 'text of a' }
  const second = await ask({ input: [user('hi'), ...output, result, user('<environment>x</environment>')] })
  expect(second.output).toMatchObject([{ content: [{ text: 'Done.' }] }])
  expect(model.requests[1]).toMatchObject({ outputs: ['text of a'], prompt: 'hi' })

  await expect(ask({ input: [user('hi'), output[2], result] })).rejects.toThrow("without its required 'reasoning'")
})

test('a patch comes in the form that was offered', async () => {
  const { ask } = await connect((reply) => reply.patch('*** Delete File: a'))
  const input = '*** Begin Patch\n*** Delete File: a\n*** End Patch\n'
  expect((await ask({ tools: [{ type: 'custom', name: 'apply_patch' }] })).output).toMatchObject([{ input }])
  expect((await ask()).output).toMatchObject([{ arguments: JSON.stringify({ input }) }])
})

test('a held message streams until the client leaves', async () => {
  const left = Promise.withResolvers()
  const { stream } = await connect(async (reply) => {
    reply.hold('So far')
    await reply.closed
    left.resolve(reply.open)
  })
  for await (const event of await stream()) if (event.delta === 'So far') break
  expect(await left.promise).toBe(false)
})

test('a stream can fail, end early or be cut', async () => {
  const { stream } = await connect([
    (reply) => reply.fail({ code: 'server_is_overloaded', message: 'Busy.' }),
    (reply) => reply.end(),
    (reply) => {
      reply.say('Kept')
      reply.cut()
    },
    (reply) => reply.httpError(429, { message: 'Slow down.' }),
  ])
  let last
  const drain = async () => {
    for await (const event of await stream()) last = event.type
    return last
  }
  expect(await drain()).toBe('response.failed')
  expect(await drain()).toBe('response.created')
  await expect(drain()).rejects.toThrow('terminated')
  await expect(drain()).rejects.toMatchObject({ status: 429 })
})

test('models are listed only to the holder of the key', async () => {
  expect((await (await connect([], { key: 'right' })).client.models.list()).data).toHaveLength(1)
  await expect((await connect([], { key: 'other' })).client.models.list()).rejects.toMatchObject({ status: 401 })
})

test('an error in a step is recorded', async () => {
  const { model, ask } = await connect(() => Promise.reject(new Error('broken step')))
  await ask()
  expect(model.errors).toMatchObject([{ message: 'broken step' }])
})

const call = { type: 'function_call', call_id: 'c', name: 'f', arguments: '{}' }
const result = { type: 'function_call_output', call_id: 'c', output: '' }
const reasoning = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: SCRIPTED_REASONING }

test.for([
  ['storage', 400, { store: true }],
  ['a bad tool name', 400, { tools: [{ type: 'function', name: 'a.b' }] }],
  ['a call without its result', 400, { input: [call] }],
  ['a result without its call', 400, { input: [result] }],
  ['two results for a call', 400, { input: [call, result, result] }],
  ['a long call id', 400, { input: [call, result].map((item) => ({ ...item, call_id: 'c'.repeat(65) })) }],
  ['a wrong id prefix', 400, { input: [{ ...call, id: 'msg_1' }, result] }],
  ['reasoning that nothing follows', 400, { input: [reasoning, user('go on')] }],
  ['foreign reasoning', 400, { input: [{ ...reasoning, encrypted_content: 'x' }, call, result] }],
  ['reasoning by id alone', 404, { input: [{ ...reasoning, encrypted_content: null }, call, result] }],
  ['a lone surrogate', 400, { input: [user('\ud83d')] }],
])('%s is refused with %i', async ([, status, body]) => {
  const { model, ask } = await connect([])
  await expect(ask(body)).rejects.toMatchObject({ status })
  expect(model).toMatchObject({ requests: [], refusals: [expect.any(String)] })
})
