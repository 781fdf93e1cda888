import type { ApprovalRequest } from '../../shared/access.ts'
import type { Receipt } from '../../shared/evidence.ts'
import type { Item } from '../../shared/items.ts'

/** Text from a model or a file must not steer the user's terminal. */
export const inert = (text: string): string => text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD')

function subjectOf(request: ApprovalRequest): string {
  switch (request.kind) {
    case 'command':
    case 'input':
      return request.command
    case 'patch':
      return 'a patch'
    case 'folder':
      return `${request.access} access to ${request.path} (see --add-dir)`
    case 'host':
      return `a connection to ${request.host}:${request.port}`
  }
}

const MARKS = { pending: ' ', in_progress: '>', completed: 'x' }

/** A line or two for someone who watches a headless run. */
export function progressOf({ body, status }: Item): string | null {
  if (body.type === 'retry') {
    return status === 'in_progress'
      ? `${body.cause} Retrying in ${Math.ceil((body.at - Date.now()) / 1000)} s (${body.attempt} of ${body.of}).`
      : null
  }
  if (status === 'in_progress') return body.type === 'command_execution' ? `$ ${body.command}` : null
  switch (body.type) {
    case 'command_execution': {
      const outcome = body.timedOut ? 'timed out' : body.exitCode === null ? 'stopped' : `exit ${body.exitCode}`
      return `  ${outcome}: ${body.command.split('\n', 1)[0]}${body.obstacle ? `\n  ${body.obstacle.explanation}` : ''}`
    }
    case 'file_change':
      return body.changes.map(({ kind, path, added, removed }) => `${kind} ${path} (+${added} -${removed})`).join('\n')
    case 'todo_list':
      return body.steps.map(({ step, status: state }) => `[${MARKS[state]}] ${step}`).join('\n')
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
    default:
      return null
  }
}

export function receiptLines({ verdict, reason, changedCount, added, removed, notes }: Receipt): string {
  const files = changedCount > 0 ? ` Files changed: ${changedCount} (+${added} -${removed}).` : ''
  return [`${verdict}: ${reason}${files}`, ...notes.map(({ text }) => `  ${text}`)].join('\n')
}
