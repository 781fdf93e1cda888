import type { Receipt, TestGroup } from '../../shared/evidence.ts'
import type { FullReceipt } from '../../shared/headless-methods.ts'
import type { Item, ItemStatus, ItemBody } from '../../shared/items.ts'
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

function fieldsOf(body: ItemBody, status: ItemStatus): object | null {
  switch (body.type) {
    case 'user_message':
      return null
    case 'agent_message':
    case 'reasoning':
    case 'web_search':
    case 'web_fetch':
      return { ...body, status }
    case 'notice':
      return { level: body.level, text: body.text, secret_files: body.secretFiles }
    case 'command_input':
    case 'retry':
    case 'compaction':
    case 'note':
      return body
    case 'command_execution': {
      const { command, exitCode, sandboxed } = body
      const output = body.outputCut ? `[... earlier output cut ...]\n${body.output}` : body.output
      return { command, aggregated_output: output, exit_code: exitCode, status, sandboxed }
    }
    case 'file_change': {
      const changes = body.changes.map(({ path, kind, movedTo }) => ({ path, kind, moved_to: movedTo ?? undefined }))
      return { changes, status }
    }
    case 'todo_list':
      return { items: body.steps.map((each) => ({ text: each.step, completed: each.status === 'completed' })) }
    case 'image_view':
      return { path: body.path }
    case 'approval':
      return { kind: body.request.kind, allowed: body.decision?.verdict === 'allow', decided_by: body.decidedBy }
    case 'exploration':
      return { action: body.action, subject: body.subject, outcome: body.outcome }
    case 'mcp_tool_call':
      return {
        server: body.server,
        tool: body.tool,
        arguments: jsonObjectIn(body.arguments) ?? body.arguments,
        result:
          status === 'completed' ? { content: [{ type: 'text', text: body.result }], structured_content: null } : null,
        error: status === 'failed' ? { message: body.result } : null,
        status,
        outcome_unknown: body.outcomeUnknown,
      }
    case 'child_agent': {
      const { threadId, role, task, answer, receipt } = body
      return { thread_id: threadId, role, task, answer, receipt: receipt && receiptOf(receipt), status }
    }
    case 'landing': {
      const { child, ...landing } = body
      return { ...landing, child_thread_id: child?.threadId ?? null }
    }
    case 'tool_error':
      return { type: 'error', tool: body.tool, message: body.message }
  }
}

export function itemEvent({ id, body, status }: Item): object | null {
  const fields = fieldsOf(body, status === 'interrupted' ? 'failed' : status)
  const type = status === 'in_progress' ? 'item.started' : 'item.completed'
  return fields && { type, item: { id, type: body.type, ...fields } }
}

export const worktreeOf = (worktree: Thread['worktree']) => worktree && { path: worktree.path, branch: worktree.branch }

export function startEvent({ id, worktree }: Thread): object {
  return { type: 'thread.started', thread_id: id, worktree: worktreeOf(worktree) ?? undefined }
}

export const failureOf = ({ error, status }: Turn): string => error ?? `The turn was ${status}.`

export function endEvent(turn: Turn, full: FullReceipt | null): object {
  const receipt = full && receiptOf(full.receipt, full.groups)
  if (turn.status !== 'completed') return { type: 'turn.failed', error: { message: failureOf(turn) }, receipt }
  const { inputTokens, cachedInputTokens, outputTokens } = turn.usage
  const usage = { input_tokens: inputTokens, cached_input_tokens: cachedInputTokens, output_tokens: outputTokens }
  return { type: 'turn.completed', usage, receipt }
}
