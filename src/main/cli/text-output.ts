import type { ApprovalRequest } from '../../shared/access.ts'
import type { FullReceipt } from '../../shared/headless-methods.ts'
import type { Item, ItemBody, Source } from '../../shared/items.ts'
import { listOf } from '../../shared/wording.ts'

/** Text from a model or a file must not steer the user's terminal. */
export const printable = (text: string): string => text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD')

function subjectOf(request: ApprovalRequest): string {
  switch (request.kind) {
    case 'command':
    case 'input':
      return request.command
    case 'checks':
      return request.commands.join(', ')
    case 'patch':
      return 'a patch'
    case 'folder':
      return `${request.access} access to ${request.path} (see --add-dir)`
    case 'irreversible':
      return `changes to ${listOf(request.paths.map(({ path }) => path))}, which could not be undone`
    case 'host':
      return `a connection to ${request.host}:${request.port}`
    case 'tool':
      return `the tool ${request.server}.${request.tool}`
    case 'question':
      return `the question "${firstLine(request.question)}"`
    case 'plan':
      return 'a plan'
    case 'note':
      return 'a note for the whole project'
    case 'form':
      return `a question of ${request.server}: ${firstLine(request.message)}`
  }
}

const MARKS = { pending: ' ', in_progress: '>', completed: 'x' }

const LOOKS = {
  read: 'read',
  search: 'search for',
  outline: 'outline',
  skill: 'skill',
  tools: 'find tools for',
  resource: 'read resource',
}
const SHOWN_SOURCES = 5
const LINE_CHARS = 200

function firstLine(text: string): string {
  const [line = ''] = text.trim().split('\n', 1)
  return line.length > LINE_CHARS ? `${line.slice(0, LINE_CHARS).toWellFormed()}…` : line
}

export const sourceLines = (sources: Source[]): string =>
  sources.map(({ title, url }) => `\n  ${title} <${url}>`).join('')

/** For what takes a while. */
function startOf(body: ItemBody): string | null {
  switch (body.type) {
    case 'command_execution':
      return `$ ${body.command}`
    case 'retry': {
      const wait = `${Math.ceil((body.at - Date.now()) / 1000)} s`
      return `${body.cause} ${body.attempt > 0 ? `Retrying in ${wait} (${body.attempt} of ${body.of})` : `Waiting ${wait}`}.`
    }
    case 'web_fetch':
      return `fetch ${body.url}`
    case 'mcp_tool_call':
      return `call ${body.server}.${body.tool} ${firstLine(body.arguments.replace(/\n\s*/g, ' '))}`
    case 'child_agent':
      return `start ${body.role}: ${firstLine(body.task)}`
    default:
      return null
  }
}

/** A line or two for someone who watches a headless run. */
export function progressOf({ body, status }: Item): string | null {
  if (status === 'in_progress') return startOf(body)
  switch (body.type) {
    // A message is printed once it is known whether it is the answer.
    case 'agent_message':
    case 'user_message':
    case 'retry':
      return null
    case 'reasoning':
      return body.text.trim() ? `thinking: ${firstLine(body.text)}` : null
    case 'command_execution': {
      const outcome = body.timedOut ? 'timed out' : body.exitCode === null ? 'stopped' : `exit ${body.exitCode}`
      return `  ${outcome}: ${firstLine(body.command)}${body.obstacle ? `\n  ${body.obstacle.explanation}` : ''}`
    }
    case 'command_input':
      return `type ${firstLine(JSON.stringify(body.chars))} into ${firstLine(body.command)}`
    case 'file_change':
      return body.changes.map(({ kind, path, added, removed }) => `${kind} ${path} (+${added} -${removed})`).join('\n')
    case 'todo_list':
      return body.steps.map(({ step, status: state }) => `[${MARKS[state]}] ${step}`).join('\n')
    case 'image_view':
      return `view ${body.path}`
    case 'exploration':
      return `${LOOKS[body.action]} ${firstLine(body.subject)}${body.outcome && ` (${body.outcome})`}`
    case 'web_search':
      return `search the web for ${firstLine(body.query)}${sourceLines(body.sources.slice(0, SHOWN_SOURCES))}`
    case 'web_fetch':
      return `  ${status}: ${body.title || body.url} (${firstLine(body.outcome)})`
    case 'mcp_tool_call':
      return `  ${body.outcomeUnknown ? 'outcome unknown' : status}: ${body.server}.${body.tool} ${firstLine(body.result)}`
    case 'note':
      return `remember for this ${body.scope}: ${firstLine(body.text)}`
    case 'child_agent':
      return `  ${body.role} ${status}${body.receipt ? `, ${body.receipt.verdict}` : ''}: ${firstLine(body.answer || body.task)}`
    case 'landing':
      return `${body.method} ${body.child ? `the work of "${body.child.title}"` : 'the worktree'}: ${firstLine(body.paths.join(', '))}`
    case 'approval':
      return body.decision?.verdict === 'deny'
        ? `denied${body.decidedBy === 'rule' ? ' by a rule' : ', since nobody can approve it'}: ${subjectOf(body.request)}`
        : null
    case 'tool_error':
      return `${body.tool} failed: ${body.message}`
    case 'compaction':
      return status === 'completed' ? 'The history was compacted.' : null
    case 'notice':
      return `${body.level}: ${body.text}`
  }
}

export function printedReceipt({ receipt, lines }: FullReceipt): string {
  const { verdict, reason, changedCount, added, removed } = receipt
  const files = changedCount > 0 ? ` Files changed: ${changedCount} (+${added} -${removed}).` : ''
  return [`${verdict}: ${reason}${files}`, ...lines.map((line) => `  ${line}`)].join('\n')
}
