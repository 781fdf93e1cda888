import type { BodyOf, Item } from '../../shared/items.ts'
import type { Thread } from '../../shared/threads.ts'
import { itemEvent, startEvent } from './json-output.ts'
import { printable, progressOf, sourceLines } from './text-output.ts'

/** What the model said before one of these was no answer yet. */
const CALLS: Item['body']['type'][] = [
  'command_execution',
  'command_input',
  'file_change',
  'image_view',
  'exploration',
  'web_search',
  'web_fetch',
  'mcp_tool_call',
  'child_agent',
  'tool_error',
]

/** Prints a run as events on stdout or as progress on stderr, and gathers its answer. */
export class Report {
  readonly #json: boolean
  /** The messages since the last call. */
  #said: (BodyOf<'agent_message'> & { position: number })[] = []

  #answered = false

  constructor(json: boolean) {
    this.#json = json
  }

  get messages(): string[] {
    return this.#said.map(({ text }) => text)
  }

  event(event: object | null): void {
    if (this.#json && event) process.stdout.write(`${JSON.stringify(event)}\n`)
  }

  progress(line: string | null): void {
    if (!this.#json && line) console.error(printable(line))
  }

  start(thread: Thread): void {
    this.event(startEvent(thread))
    this.event({ type: 'turn.started' })
    this.progress(`thread ${thread.id}`)
    if (thread.worktree)
      console.error(printable(`worktree ${thread.worktree.path} on branch ${thread.worktree.branch}`))
  }

  item(item: Item): void {
    const { body, status, position } = item
    if (body.type === 'agent_message' && status === 'completed') this.#said.push({ ...body, position })
    else if (CALLS.includes(body.type) && !('askedBy' in body && body.askedBy === 'warrant')) this.remarks(position)
    this.event(itemEvent(item))
    this.progress(progressOf(item))
  }

  /** Shows as progress the messages that have turned out not to be the answer. */
  remarks(before = Infinity): void {
    if (this.#answered) return
    for (const { text, position } of this.#said) if (position < before) this.progress(text)
    this.#said = this.#said.filter(({ position }) => position >= before)
  }

  /** Only the first counts. */
  answer(text: string): void {
    if (this.#answered) return
    this.#answered = true
    if (!this.#json) console.log(process.stdout.isTTY ? printable(text) : text)
    const sources = this.#said.flatMap((message) => message.sources ?? [])
    if (sources.length > 0) this.progress(`sources:${sourceLines(sources)}`)
  }
}
