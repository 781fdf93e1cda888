// Writes one response in each of the ways that servers have been reported to.
import * as fc from 'fast-check'

const values = fc.constantFrom('ls', '{"cmd":"ls"}', '} \\" {', 'é\n')
const args = fc.record({ cmd: values, env: fc.record({ cmd: values }) }, { requiredKeys: ['cmd'] })

/** What the model meant. It may well make the same call twice. */
export const turns = fc
  .record({
    thought: fc.constantFrom('', 'Look first.'),
    text: fc.constantFrom('', 'It is four.'),
    calls: fc.array(fc.tuple(fc.constantFrom('exec_command', 'read_file'), args), { maxLength: 3 }),
  })
  .filter(({ text, calls }) => text !== '' || calls.length > 0)

const either = [false, true]

function split(text, choose) {
  const pieces = []
  for (let at = 0; at < text.length;) pieces.push(text.slice(at, (at += choose([100, 7, 1, 3]))))
  return pieces
}

function argumentPieces(value, choose, style) {
  const json = JSON.stringify(value)
  const pieces = split(json, choose)
  return {
    plain: pieces,
    object: [value],
    'encoded twice': split(JSON.stringify(json), choose),
    'all so far': pieces.map((_, n) => pieces.slice(0, n + 1).join('')),
    'whole again': [...pieces, JSON.stringify(value, null, 1)],
    'placeholder first': ['{}', ...pieces],
  }[style]
}
const STYLES = ['plain', 'object', 'encoded twice', 'all so far', 'whole again', 'placeholder first']

const areAlike = (calls) => new Set(calls.map(([name, { cmd }]) => name + cmd)).size < calls.length

function chat({ thought, text, calls }, choose) {
  const style = choose(STYLES)
  const ids = choose(['first', 'every', 'changing', 'shared', 'none'])
  const names = choose(['first', 'every', 'split'])
  // Something must tell two like calls apart, and a piece's call.
  const keyed = ids === 'first' || ids === 'every'
  const indexes = choose(keyed || (!areAlike(calls) && ids !== 'changing') ? ['own', 'none', 'zero'] : ['own'])
  const reason = choose([null, null, 'stop'])
  const chunk = (delta, finish_reason = reason) => ({ choices: [{ delta, finish_reason }] })

  const listed = calls.map(([name, value], n) => {
    const index = { own: n, zero: 0 }[indexes]
    const id = ids === 'shared' && !areAlike(calls) ? 'c' : `c${n}`
    const heads = names === 'split' && ids !== 'changing' ? [name.slice(0, 4), name.slice(4)] : [name]
    const pieces = [
      ...heads.map((head) => ({ name: head, arguments: '' })),
      ...argumentPieces(value, choose, style).map((each) => ({
        name: names === 'every' ? name : null,
        arguments: each,
      })),
    ].map((part, at) => {
      const given = ids === 'none' || (ids === 'first' && at > 0) ? '' : ids === 'changing' ? `${id}.${at}` : id
      return { index, id: given, function: part }
    })
    return { pieces, whole: { index, id: pieces[0].id, function: { name, arguments: JSON.stringify(value) } } }
  })
  const queues = listed.map(({ pieces }) => [...pieces])
  const interleaves = indexes === 'own' && choose(either)
  const pieces = interleaves ? queues.map((queue) => queue.shift()) : queues.splice(0).flat()
  while (queues.some(({ length }) => length)) pieces.push(choose(queues.filter(({ length }) => length)).shift())

  const field = choose(['reasoning_content', 'reasoning', 'parts', 'tags'])
  const thinks = (words) =>
    field === 'parts' ? { content: [{ type: 'thinking', thinking: [{ text: words }] }] } : { [field]: words }
  const content = field === 'tags' && thought ? `<think>${thought}</think>\n${text}` : text
  const again = listed.map(({ whole }) => whole)
  return [
    ...(field === 'tags' ? [] : split(thought, choose).map((words) => chunk(thinks(words)))),
    ...split(content, choose).map((words) =>
      chunk({ content: field === 'parts' ? [{ type: 'text', text: words }] : words }),
    ),
    ...pieces.map((each) => chunk({ tool_calls: [each] })),
    ...choose([[], [chunk({ tool_calls: again })], [{ choices: [{ message: { content, tool_calls: again } }] }]]),
    ...choose([[chunk({}, 'stop')], [chunk({}, 'stop'), chunk({}, 'stop'), '[DONE]'], ['[DONE]']]),
  ]
}

function responses({ thought, text, calls }, choose) {
  const style = choose(STYLES)
  const [ids, callIds, indexed] = [
    choose(['stable', 'none', 'changing']),
    choose(['own', 'changing', 'none']),
    choose(either),
  ]
  let serial = 0
  const callId = (n) =>
    callIds === 'changing' && indexed ? `c${serial++}` : callIds === 'none' && !areAlike(calls) ? undefined : `c${n}`
  const said = (type, words, event, holding) => ({ type, event, pieces: split(words, choose), holding: holding(words) })
  const items = [
    ...(thought
      ? [said('reasoning', thought, 'reasoning_summary_text', (words) => ({ summary: [{ text: words }] }))]
      : []),
    ...(text ? [said('message', text, 'output_text', (words) => ({ content: [{ text: words }] }))] : []),
    ...calls.map(([name, value], n) => ({
      ...{ type: 'function_call', event: 'function_call_arguments', pieces: argumentPieces(value, choose, style) },
      head: () => ({ name, call_id: callId(n) }),
      holding: { arguments: style === 'object' ? value : JSON.stringify(value) },
    })),
  ].map((item, n) => {
    const id = () => ({ stable: `i${n}`, changing: `i${serial++}` })[ids]
    return {
      ...item,
      id,
      at: indexed ? n : undefined,
      as: (more) => ({ type: item.type, id: id(), ...item.head?.(), ...more }),
    }
  })
  const [begins, streams, ends, lists] = choose([
    [1, 1, 'whole', true],
    [1, 1, 'whole', false],
    [1, 1, 'twice', true],
    [2, 1, 'twice', false],
    [1, 1, 'empty', false],
    [1, 0, 'empty', true],
    [1, 1, 'never', true],
    [1, 1, 'never', false],
    [0, 0, 'whole', true],
    [0, 0, 'never', true],
    [0, 1, 'whole', true],
  ])
  const events = items.flatMap(({ event, pieces, holding, id, at, as }) => {
    const about = (type, more) => ({ type: `response.${type}`, output_index: at, ...more })
    const done = (more) => about('output_item.done', { item: as(more) })
    return [
      ...Array(begins).fill(about('output_item.added', { item: as({}) })),
      ...(streams ? pieces : []).map((delta) => about(`${event}.delta`, { item_id: id(), delta })),
      ...{
        whole: [done(holding)],
        twice: [done(holding), done(holding)],
        empty: [done(event.startsWith('reasoning') ? holding : {})],
        never: [],
      }[ends],
    ]
  })
  const output = lists ? items.map(({ as, holding }) => as(holding)) : choose([[], undefined])
  return [...events, ...Array(choose([1, 2])).fill({ type: 'response.completed', response: { output } })]
}

function anthropic({ thought, text, calls }, choose) {
  const style = choose([...STYLES, 'in the beginning', 'in both'])
  const [stops, oneIndex, twice] = [choose([1, 0, 2, 'early']), choose(either), choose(either)]
  const said = (type, words) =>
    words ? [[{ type }, split(words, choose).map((each) => ({ type: `${type}_delta`, [type]: each }))]] : []
  const blocks = [
    ...said('thinking', thought),
    ...said('text', text),
    ...calls.map(([name, value], n) => {
      const early = style.startsWith('in ')
      const pieces = style === 'in the beginning' ? [] : argumentPieces(value, choose, early ? 'plain' : style)
      const deltas = pieces.map((json) => ({ type: 'input_json_delta', partial_json: json }))
      return [{ type: 'tool_use', id: `c${n}`, name, input: early ? value : {} }, deltas]
    }),
  ]
  const events = blocks.flatMap(([block, deltas], n) => {
    const index = oneIndex ? 0 : n
    const stop = { type: 'content_block_stop', index }
    const isCall = block.type === 'tool_use'
    const whole = [
      ...Array(isCall ? choose([1, 2]) : choose([1, 0, 2])).fill({
        type: 'content_block_start',
        index,
        content_block: block,
      }),
      ...(stops === 'early' && isCall ? [stop] : []),
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      ...Array(stops === 'early' ? 1 : stops).fill(stop),
    ]
    return twice && isCall ? [...whole, ...whole] : whole
  })
  const [reason, end] = [{ type: 'message_delta', delta: { stop_reason: 'end_turn' } }, { type: 'message_stop' }]
  return [
    ...choose([[{ type: 'message_start', message: {} }], []]),
    ...events,
    ...choose([[reason, end], [reason], [end], [end, end]]),
  ]
}

export const STREAMS = { chat, responses, anthropic }
export type Api = keyof typeof STREAMS
