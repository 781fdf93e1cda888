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
export function createReport(json: boolean) {
  /** The messages since the last call. */
  let said: (BodyOf<'agent_message'> & { position: number })[] = []
  let answered = false

  function event(fields: object | null): void {
    if (json && fields) process.stdout.write(`${JSON.stringify(fields)}\n`)
  }

  function progress(line: string | null): void {
    if (!json && line) console.error(printable(line))
  }

  function start(thread: Thread): void {
    const { id, worktree } = thread
    event(startEvent(thread))
    event({ type: 'turn.started' })
    progress(`thread ${id}`)
    if (worktree) console.error(printable(`worktree ${worktree.path} on branch ${worktree.branch}`))
  }

  function item(changed: Item): void {
    const { body, status, position } = changed
    if (body.type === 'agent_message' && status === 'completed') said.push({ ...body, position })
    else if (CALLS.includes(body.type) && !('askedBy' in body && body.askedBy === 'warrant')) remarks(position)
    event(itemEvent(changed))
    progress(progressOf(changed))
  }

  /** Shows as progress the messages that have turned out not to be the answer. */
  function remarks(before = Infinity): void {
    if (answered) return
    for (const { text, position } of said) if (position < before) progress(text)
    said = said.filter(({ position }) => position >= before)
  }

  /** Only the first counts. */
  function answer(text: string): void {
    if (answered) return
    answered = true
    if (!json) console.log(process.stdout.isTTY ? printable(text) : text)
    const sources = said.flatMap((message) => message.sources ?? [])
    if (sources.length > 0) progress(`sources:${sourceLines(sources)}`)
  }

  return { event, progress, start, item, remarks, answer, messages: () => said.map(({ text }) => text) }
}

export type Report = ReturnType<typeof createReport>
