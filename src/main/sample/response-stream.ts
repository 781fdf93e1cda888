import { randomUUID } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import type { ResponseOutputItem, ResponseStreamEvent } from 'openai/resources/responses/responses'

/** A message or reasoning summary that is still streaming. */
export interface OpenText {
  write(delta: string): void
  close(): void
}

/** Stands where a real model puts its encrypted reasoning. */
export const SCRIPTED_REASONING = 'c2NyaXB0ZWQ='

const newId = (prefix: string) => `${prefix}_${randomUUID().replaceAll('-', '')}`

/** Splits text into deltas of a word each. */
export const wordsOf = (text: string) => text.split(/(?<=\s)(?=\S)/)

/** Writes one response of the Responses API as server-sent events. */
export class ResponseStream {
  usage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 }
  readonly output: ResponseOutputItem[] = []
  readonly #http: ServerResponse
  readonly #head: object
  #sequence = 0

  constructor(http: ServerResponse, model: string) {
    this.#http = http
    this.#head = { id: newId('resp'), object: 'response', created_at: Math.floor(Date.now() / 1000), model }
  }

  /** False once the response has ended or the client has gone. Writing is then ignored. */
  get open(): boolean {
    return !this.#http.writableEnded && !this.#http.destroyed
  }

  /** Sends the headers and the first event, unless an earlier write did. */
  start(): void {
    if (this.#http.headersSent) return
    this.#http.writeHead(200, { 'content-type': 'text/event-stream' })
    this.send('response.created', { response: { ...this.#head, status: 'in_progress', output: [] } })
  }

  send(type: ResponseStreamEvent['type'], fields: object): void {
    if (!this.open) return
    this.start()
    const data = JSON.stringify({ type, sequence_number: this.#sequence++, ...fields })
    this.#http.write(`event: ${type}\ndata: ${data}\n\n`)
  }

  message(phase?: 'commentary' | 'final_answer'): OpenText {
    const message = { type: 'message', id: newId('msg'), role: 'assistant', phase } as const
    const item = this.#add({ ...message, status: 'in_progress', content: [] }, { content_index: 0 })
    const part = { type: 'output_text' as const, text: '', annotations: [] }
    item.send('response.content_part.added', { part })
    return {
      write(delta) {
        part.text += delta
        item.send('response.output_text.delta', { delta, logprobs: [] })
      },
      close() {
        item.send('response.output_text.done', { text: part.text, logprobs: [] })
        item.send('response.content_part.done', { part })
        item.finish({ ...message, status: 'completed', content: [part] })
      },
    }
  }

  reasoning(encrypted = SCRIPTED_REASONING): OpenText {
    const reasoning = { type: 'reasoning', id: newId('rs') } as const
    const item = this.#add({ ...reasoning, summary: [] }, { summary_index: 0 })
    const part = { type: 'summary_text' as const, text: '' }
    item.send('response.reasoning_summary_part.added', { part })
    return {
      write(delta) {
        part.text += delta
        item.send('response.reasoning_summary_text.delta', { delta })
      },
      close() {
        item.send('response.reasoning_summary_text.done', { text: part.text })
        item.send('response.reasoning_summary_part.done', { part })
        item.finish({ ...reasoning, summary: [part], encrypted_content: encrypted })
      },
    }
  }

  /** A string is sent as the raw arguments. */
  call(name: string, args: object | string): void {
    const json = typeof args === 'string' ? args : JSON.stringify(args)
    const call = { type: 'function_call', id: newId('fc'), call_id: newId('call'), name } as const
    const item = this.#add({ ...call, status: 'in_progress', arguments: '' })
    item.send('response.function_call_arguments.delta', { delta: json })
    item.send('response.function_call_arguments.done', { name, arguments: json })
    item.finish({ ...call, status: 'completed', arguments: json })
  }

  /** Calls a tool that takes one text, in the form that the client offered it: freeform, or a function of `input`. */
  callWithText(name: string, input: string, tools: { type: string; name?: string }[]): void {
    if (!tools.some((tool) => tool.name === name && tool.type === 'custom')) return this.call(name, { input })
    const call = { type: 'custom_tool_call', id: newId('ctc'), call_id: newId('call'), name } as const
    const item = this.#add({ ...call, input: '' })
    item.send('response.custom_tool_call_input.delta', { delta: input })
    item.send('response.custom_tool_call_input.done', { input })
    item.finish({ ...call, input })
  }

  /** Sends the terminal event and ends the stream. `fields` are added to the response. */
  finish(status: 'completed' | 'failed' | 'incomplete', fields: object = {}): void {
    if (!this.open) return
    const { inputTokens, cachedInputTokens, outputTokens } = this.usage
    const usage = {
      input_tokens: inputTokens,
      input_tokens_details: { cached_tokens: cachedInputTokens, cache_write_tokens: 0 },
      output_tokens: outputTokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: inputTokens + outputTokens,
    }
    this.send(`response.${status}`, { response: { ...this.#head, status, output: this.output, usage, ...fields } })
    this.#http.end()
  }

  #add(opening: ResponseOutputItem, partIndex: object = {}) {
    const index = this.output.push(opening) - 1
    this.send('response.output_item.added', { output_index: index, item: opening })
    return {
      send: (type: ResponseStreamEvent['type'], fields: object) =>
        this.send(type, { output_index: index, item_id: opening.id, ...partIndex, ...fields }),
      finish: (item: ResponseOutputItem) => {
        this.output[index] = item
        this.send('response.output_item.done', { output_index: index, item })
      },
    }
  }
}
