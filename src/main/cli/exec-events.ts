import type { Item } from '../../shared/items.ts'
import type { Turn } from '../../shared/threads.ts'

// What is printed here is a public format, shared with `codex exec --json`. Add to it; never rename or remove.

function fieldsOf({ body, status }: Item): object | null {
  const plainStatus = status === 'interrupted' ? 'failed' : status
  switch (body.type) {
    case 'user_message':
      return null
    case 'agent_message':
    case 'reasoning':
      return { ...body, status: plainStatus }
    case 'command_input':
    case 'notice':
    case 'retry':
    case 'compaction':
      return body
    case 'command_execution': {
      const output = body.outputCut ? `[... earlier output cut ...]\n${body.output}` : body.output
      return {
        type: body.type,
        command: body.command,
        aggregated_output: output,
        exit_code: body.exitCode,
        status: plainStatus,
        sandboxed: body.sandboxed,
      }
    }
    case 'file_change':
      return {
        type: body.type,
        changes: body.changes.map(({ path, kind, movedTo }) => ({ path, kind, ...(movedTo && { moved_to: movedTo }) })),
        status: plainStatus,
      }
    case 'todo_list':
      return {
        type: body.type,
        items: body.steps.map(({ step, status: state }) => ({ text: step, completed: state === 'completed' })),
      }
    case 'image_view':
      return { type: body.type, path: body.path }
    case 'approval':
      return {
        type: body.type,
        kind: body.request.kind,
        allowed: body.decision?.verdict === 'allow',
        decided_by: body.decidedBy,
      }
    case 'tool_error':
      return { type: 'error', tool: body.tool, message: body.message }
  }
}

export function itemEvent(item: Item): object | null {
  const fields = fieldsOf(item)
  return (
    fields && {
      type: item.status === 'in_progress' ? 'item.started' : 'item.completed',
      item: { id: item.id, ...fields },
    }
  )
}

export const failureOf = ({ error, status }: Turn): string => error ?? `The turn was ${status}.`

export function endEvent(turn: Turn): object {
  const receipt = turn.receipt && {
    verdict: turn.receipt.verdict,
    changed: turn.receipt.changed,
    checks: turn.receipt.checks.map(({ command, exitCode, current }) => ({ command, exit_code: exitCode, current })),
    reason: turn.receipt.reason,
    notes: turn.receipt.notes,
  }
  if (turn.status !== 'completed') return { type: 'turn.failed', error: { message: failureOf(turn) }, receipt }
  const { inputTokens, cachedInputTokens, outputTokens } = turn.usage
  return {
    type: 'turn.completed',
    usage: { input_tokens: inputTokens, cached_input_tokens: cachedInputTokens, output_tokens: outputTokens },
    receipt,
  }
}
