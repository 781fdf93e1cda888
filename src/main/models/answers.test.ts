import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { AnthropicAnswer } from './anthropic-answer.ts'
import { areWhole } from './call-arguments.ts'
import { ChatAnswer } from './chat-answer.ts'
import { readAnswer } from './event-stream.ts'
import { ResponsesAnswer } from './responses-answer.ts'
import { settle } from './settle.ts'
import { type Api, STREAMS, turns } from './streams.test.fixture.ts'

/** A longer run: `WARRANT_SEEDS=20000 npx vitest run src/main/models/answers`. */
const RUNS = { seed: 17, numRuns: Number(process.env.WARRANT_SEEDS ?? 100) }
const server = { baseUrl: 'http://server', key: null }
const answers = {
  chat: () => new ChatAnswer(server),
  responses: () => new ResponsesAnswer(server),
  anthropic: () => new AnthropicAnswer(false, [], ({ tokens }) => [{ type: 'done', tokens, cutShort: null }]),
}

async function readBody(api: Api, ...texts: string[]) {
  const events = []
  const body = texts.map((text) => Buffer.from(text))
  for await (const event of settle(readAnswer({ body }, server, answers[api]()), ['exec_command'])) events.push(event)
  const parts = events.flatMap((event) => (event.type === 'output' ? event.part : []))
  const said = (kind) => parts.flatMap(({ type, text }) => (type === kind ? text : [])).join('')
  return {
    calls: parts.flatMap(({ type, name, input }) => (type === 'call' ? [[name, input]] : [])),
    ...{ parts, text: said('message'), thought: said('reasoning') },
    shown: events.flatMap(({ type, part, text }) => (type === 'delta' && part === 'message' ? text : [])).join(''),
    done: events.find(({ type }) => type === 'done'),
  }
}
const framed = (events) => events.map((event) => `data: ${event === '[DONE]' ? event : JSON.stringify(event)}\n\n`)
const read = (api: Api, ...events) => readBody(api, framed(events).join(''))
const delta = (fields, finish_reason = null) => ({ choices: [{ delta: fields, finish_reason }] })
const piece = (args, fields = {}) => delta({ tool_calls: [{ ...fields, function: { name: 'run', arguments: args } }] })

describe.for(Object.keys(STREAMS))('over %s', (api) => {
  const streams = fc.tuple(turns, fc.gen()).map(([turn, gen]) => {
    const choose = (options) => options[gen(fc.nat, options.length - 1)]
    return { turn, events: STREAMS[api](turn, choose) }
  })
  const parsed = (calls) => calls.map(([name, input]) => [name, JSON.parse(input)])

  test('however its parts are split, repeated and omitted, a response gives each call once, and its words', async () => {
    const holds = async ({ turn: { thought, text, calls }, events }) => {
      const got = await read(api, ...events)
      expect({ ...got, calls: parsed(got.calls) }, framed(events).join('')).toMatchObject({ thought, text, calls })
      expect(got.done).toMatchObject({ cutShort: null })
      expect(got.done.unfinished).toBeUndefined()
    }
    await fc.assert(fc.asyncProperty(streams, holds), RUNS)
  })

  test('wherever a stream stops, each call with whole arguments is one that the model made, and comes once', async () => {
    const holds = async ({ turn, events }, at) => {
      const kept = events.slice(0, at % events.length)
      const left = turn.calls.map((call) => JSON.stringify(call))
      const whole = (await read(api, ...kept)).calls.filter(([, input]) => areWhole(input))
      for (const call of parsed(whole).map((each) => JSON.stringify(each))) {
        expect(left, framed(kept).join('')).toContain(call)
        left.splice(left.indexOf(call), 1)
      }
    }
    await fc.assert(fc.asyncProperty(streams, fc.nat(), holds), RUNS)
  })
})

test.for([
  ['chat', { choices: [{ message: { content: 'Hi', tool_calls: [{ function: { name: 'run', arguments: {} } }] } }] }],
  [
    'responses',
    {
      output: [
        { type: 'message', content: [{ text: 'Hi' }] },
        { type: 'function_call', name: 'run' },
      ],
    },
  ],
  [
    'anthropic',
    {
      type: 'message',
      content: [
        { type: 'text', text: 'Hi' },
        { type: 'tool_use', name: 'run' },
      ],
    },
  ],
])('over %s, an answer that is not streamed is read too', async ([api, body]) => {
  expect(await readBody(api, JSON.stringify(body, null, 2))).toMatchObject({
    text: 'Hi',
    calls: [['run', '{}']],
    done: {},
  })
})

test('a garbled event fails the stream, but a keep-alive word and a missing last blank line do not', async () => {
  const last = `data: ${JSON.stringify(delta({ content: 'Hi' }, 'stop'))}`
  expect((await readBody('chat', 'data: ping\r\n\r\n', last.slice(0, 9), last.slice(9))).text).toBe('Hi')
  await expect(readBody('chat', 'data: {"choi\n\n', last)).rejects.toMatchObject({ kind: 'transient' })
})

test('two different objects for one call are left for the tool to refuse, and half a call is no answer', async () => {
  expect((await read('chat', piece('{"a":1}{"a":2}'), '[DONE]')).done).toBeUndefined()
  expect((await read('chat', piece('{"a":1}{"a":2}'), delta({}, 'stop'))).calls).toEqual([['run', '{"a":1}{"a":2}']])
  expect((await read('chat', piece('{"a":'), '[DONE]')).done).toBeUndefined()
})

const bare = (fields, part) => delta({ tool_calls: [{ ...fields, function: part }] })
test.for([
  [
    'a new id and the name on each piece',
    [piece('', { id: 'a' }), piece('{"a"', { id: 'b' }), piece(':1}', { id: 'c' })],
    1,
  ],
  ['a new index on each piece', [piece('{"a"', { index: 0 }), bare({ index: 1 }, { arguments: ':1}' })], 1],
  [
    'the call again at a new index',
    [piece({ a: 1 }, { index: 0, id: 'a' }), piece({ a: 1 }, { index: 1, id: 'a' })],
    1,
  ],
  ['a call without a list', [delta({ tool_calls: { function: { name: 'run', arguments: '{"a":1}' } } })], 1],
  ['the older field', [delta({ function_call: { name: 'run', arguments: '{"a":1}' } })], 1],
  [
    'arguments before the name',
    [0, 1].flatMap((index) => [bare({ index }, { arguments: { a: 1 } }), piece('', { index })]),
    2,
  ],
])('%s makes the calls that were meant', async ([, chunks, count]) => {
  expect((await readBody('chat', ...framed(chunks))).calls).toEqual(Array(count).fill(['run', '{"a":1}']))
})

test('an id alone is no call, so the model is asked for it again', async () => {
  const { done } = await read('chat', delta({ tool_calls: [{ id: 'a' }] }, 'tool_calls'), '[DONE]')
  expect(done.unfinished).toBe('lost call')
})

test('a patch that the limit cut off is marked, though it is only text', async () => {
  const item = { type: 'custom_tool_call', call_id: 'c', name: 'apply_patch', input: '*** Be', status: 'incomplete' }
  const response = { incomplete_details: { reason: 'max_output_tokens' } }
  const { parts } = await read(
    'responses',
    { type: 'response.output_item.done', item },
    { type: 'response.incomplete', response },
  )
  expect(parts).toMatchObject([{ cutShort: 'max_output_tokens' }])
})

test.for([
  ['tool_calls', { unfinished: 'lost call' }],
  ['function_call_filter: MALFORMED_FUNCTION_CALL', { unfinished: 'lost call' }],
  ['MAX_TOKENS', { cutShort: 'MAX_TOKENS' }],
])('the reason %s without a call is not the end of an answer', async ([reason, ending]) => {
  expect((await read('chat', delta({}, reason))).done).toMatchObject(ending)
})

test.for([
  ['<function=exec_command>\n<parameter=cmd>ls</parameter>\n</function>', true],
  ['Let me look.\n<tool_call>\n{"name": "bash"}\n</tool_call>', true],
  ['Looking. <｜DSML｜tool_calls><｜DSML｜invoke name="exec_command">', true],
  ['[TOOL_CALLS]exec_command[ARGS]{}', true],
  ['<exec_command><cmd>ls</cmd></exec_command>', true],
  ['```json\n{"name": "exec_command", "arguments": {"cmd": "ls"}}\n```', true],
  ['The parser reads `<tool_call>` before exec_command:\n```\n<function=exec_command>\n```', false],
  ['It strips <tool_call> tags.', false],
  ['{"name": "Ada", "parameters": {}, "note": "<function=exec_command>"}', false],
])('%j is a call written as text: %s', async ([content, written]) => {
  const { done, calls } = await read('chat', delta({ content }, 'stop'))
  expect([done.unfinished, calls]).toEqual([written ? 'written call' : undefined, []])
})

test.for([
  [' <think>a < b</think>\n\nFour <think>.', 'a < b', 'Four <think>.'],
  ['<thought>Hm', 'Hm', ''],
  ['<thin air>', '', '<thin air>'],
  ['Use:\n```\n</think>\n```', '', 'Use:\n```\n</think>\n```'],
])('reasoning is parted from %j, even a letter at a time', async ([content, thought, text]) => {
  const letters = content.split('').map((letter) => delta({ content: letter }))
  expect(await read('chat', ...letters, '[DONE]')).toMatchObject({ thought, text, shown: text })
})

test('reasoning whose opening tag was in the prompt is parted too', async () => {
  expect(await read('chat', delta({ content: 'Hm.\n</think>\nFour.' }, 'stop'))).toMatchObject({
    thought: 'Hm.',
    text: 'Four.',
  })
})
