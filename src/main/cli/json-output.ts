import type { Receipt, TestGroup } from '../../shared/evidence.ts'
import type { FullReceipt } from '../../shared/headless-methods.ts'
import type { BodyOf, Item, ItemStatus } from '../../shared/items.ts'
import { jsonObjectIn } from '../../shared/json.ts'
import type { Thread, Turn } from '../../shared/threads.ts'

// What is printed here is a public format, shared with `codex exec --json`. Add to it; never rename or remove.

export function receiptOf(receipt: Receipt, groups: FullReceipt['groups'] = receipt.proof?.groups ?? []): object {
  // A whole check is no test, but one that was weakened has no other list to show in.
  const names = (wanted: TestGroup): string[] =>
    (groups.find(({ group }) => group === wanted)?.tests ?? [])
      .filter(({ of }) => of !== 'check' || wanted === 'weakened')
      .map(({ name }) => name)
  return {
    verdict: receipt.verdict,
    changed: receipt.changed,
    checks: receipt.checks.map(({ command, folder, exitCode, current, cause }) => ({
      command,
      folder,
      exit_code: exitCode,
      current,
      cause,
    })),
    reason: receipt.reason,
    notes: receipt.notes,
    tests: {
      ...(receipt.proof?.tests ?? { passed: 0, failed: 0, skipped: 0 }),
      newly_failing: names('newlyFailing'),
      fail_without_change: names('failWithoutChange'),
      pass_without_change: names('passWithoutChange'),
      weakened: names('weakened'),
      flaky: names('flaky'),
    },
    not_compared: receipt.proof?.notCompared?.reason ?? null,
  }
}

function mcpFields(call: BodyOf<'mcp_tool_call'>, status: ItemStatus): object {
  const { type, server, tool, result: text } = call
  return {
    type,
    server,
    tool,
    arguments: jsonObjectIn(call.arguments) ?? call.arguments,
    result: status === 'completed' ? { content: [{ type: 'text', text }], structured_content: null } : null,
    error: status === 'failed' ? { message: text } : null,
    status,
    outcome_unknown: call.outcomeUnknown,
  }
}

function fieldsOf({ body, status }: Item): object | null {
  const plainStatus = status === 'interrupted' ? 'failed' : status
  switch (body.type) {
    case 'user_message':
      return null
    case 'agent_message':
    case 'reasoning':
    case 'web_search':
    case 'web_fetch':
      return { ...body, status: plainStatus }
    case 'notice':
      return { type: body.type, level: body.level, text: body.text, secret_files: body.secretFiles }
    case 'command_input':
    case 'retry':
    case 'compaction':
    case 'note':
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
    case 'exploration':
      return { type: body.type, action: body.action, subject: body.subject, outcome: body.outcome }
    case 'mcp_tool_call':
      return mcpFields(body, plainStatus)
    case 'child_agent': {
      const { type, threadId, role, task, answer, receipt } = body
      return {
        type,
        thread_id: threadId,
        role,
        task,
        answer,
        receipt: receipt && receiptOf(receipt),
        status: plainStatus,
      }
    }
    case 'landing': {
      const { child, ...landing } = body
      return { ...landing, child_thread_id: child?.threadId ?? null }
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

export function startEvent({ id, worktree }: Thread): object {
  return {
    type: 'thread.started',
    thread_id: id,
    ...(worktree && { worktree: { path: worktree.path, branch: worktree.branch } }),
  }
}

export const failureOf = ({ error, status }: Turn): string => error ?? `The turn was ${status}.`

export function endEvent(turn: Turn, full: FullReceipt | null): object {
  const receipt = full && receiptOf(full.receipt, full.groups)
  if (turn.status !== 'completed') return { type: 'turn.failed', error: { message: failureOf(turn) }, receipt }
  const { inputTokens, cachedInputTokens, outputTokens } = turn.usage
  return {
    type: 'turn.completed',
    usage: { input_tokens: inputTokens, cached_input_tokens: cachedInputTokens, output_tokens: outputTokens },
    receipt,
  }
}
