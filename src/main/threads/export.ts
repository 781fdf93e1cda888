import type { Item } from '../../shared/items.ts'
import type { Result, Params } from '../../shared/methods.ts'
import type { ChangedFile } from '../../shared/review.ts'
import { Turn } from '../../shared/threads.ts'
import { checkLine, proofLines } from '../evidence/receipt-lines.ts'
import { headOf } from '../git/repository.ts'
import type { ThreadSecrets } from '../secrets/thread-secrets.ts'
import type { Store } from '../store/store.ts'
import type { ThreadChanges } from './changes.ts'
import { presentReceipt } from './verdicts.ts'

const ExportedTurn = Turn.omit({ remedy: true })

/** Inline code that no backtick or line break in it can end. */
function code(text: string): string {
  const fence = '`'.repeat(1 + (text.match(/`+/g) ?? []).reduce((longest, { length }) => Math.max(longest, length), 0))
  const pad = fence.length > 1 ? ' ' : ''
  return `${fence}${pad}${text.replace(/\s*\n\s*/g, ' ⏎ ')}${pad}${fence}`
}

const plain = (text: string): string => text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>#!]/g, '\\$&')
const quote = (text: string): string =>
  text
    .trim()
    .split('\n')
    .map((line) => `> ${plain(line)}`)
    .join('\n')
const section = (title: string, lines: string[], none: string): string =>
  `## ${title}\n\n${lines.length > 0 ? lines.map((line) => `- ${line}`).join('\n') : none}`

function fileLine({ path, renamedFrom, kind, added, removed, certain }: ChangedFile): string {
  const what = renamedFrom
    ? `renamed from ${code(renamedFrom)}`
    : { add: 'added', update: 'changed', delete: 'deleted' }[kind]
  return `${code(path)}: ${what}, +${added} −${removed}${certain ? '' : ' (perhaps not by the agent)'}`
}

function openQuestions(items: Item[], last: Turn | undefined): string[] {
  const bodies = items.map(({ body }) => body)
  const plan = bodies.findLast((body) => body.type === 'todo_list')?.steps ?? []
  const answer = bodies.findLast((body) => body.type === 'agent_message')?.text ?? ''
  const asked = answer
    .replace(/```[^]*?```/g, '')
    .split(/(?<=[.!?])\s+|\n/)
    .filter((sentence) => sentence.trim().endsWith('?'))
  const denied = bodies.flatMap((body) =>
    body.type === 'approval' && body.decision?.verdict === 'deny' && 'command' in body.request && body.request.command
      ? [body.request.command]
      : [],
  )
  return [
    ...(last && last.status !== 'completed' ? [plain(`The last turn is ${last.status}. ${last.error ?? ''}`)] : []),
    ...plan.filter(({ status }) => status !== 'completed').map(({ step }) => `Not done in the plan: ${plain(step)}`),
    ...asked.map((question) => `The agent asked: ${plain(question)}`),
    ...[...new Set(denied)].map((command) => `Denied: ${code(command)}`),
  ]
}

/** A thread for someone else to pick up. The checks and the verdict are from the receipts, not from the model's words. */
export async function exportThread(
  store: Store,
  secrets: ThreadSecrets,
  threadChanges: ThreadChanges,
  { threadId, format }: Params<'thread/export'>,
): Promise<Result<'thread/export'>> {
  await secrets.refresh()
  // What was stored while a value was unknown or revealed still holds it.
  const hidden = <Value>(value: Value): Value => secrets.hideIn(value, 'all')
  const thread = hidden(store.threads.get(threadId))
  const project = store.projects.get(thread.projectId)
  const [head, changes] = await Promise.all([
    headOf(store.threads.rootOf(thread)),
    threadChanges.list(threadId, { kind: 'thread' }),
  ])
  const stored = store.turns.all(threadId)
  // Parsing drops what only the store keeps of a turn, such as the instance that ran it, and the window's remedy.
  const turns = hidden(stored.map((turn) => ExportedTurn.parse(turn)))
  const items = hidden(store.items.all(threadId))
  const words = thread.title.toLowerCase().match(/[\p{L}\p{N}]+/gu)
  const stem = words?.join('-').slice(0, 50) ?? 'thread'
  if (format === 'json') {
    const whole = { format: 1, project, thread, head, changes, turns, items }
    return { name: `${stem}.json`, text: JSON.stringify(whole, null, 2) }
  }

  const receipt = hidden(presentReceipt(store, thread))
  const verdict = receipt?.verdict
  // A request that the user took back is no goal, and what its turn did is gone.
  const standing = new Set(stored.filter(({ undoneBy }) => undoneBy === null).map(({ id }) => id))
  const notes = turns.flatMap((turn) => (standing.has(turn.id) ? (turn.receipt?.notes ?? []) : []))
  const checks = [
    ...(receipt?.checks.map((check) => plain(checkLine(check))) ?? []),
    ...(receipt ? proofLines(receipt) : []).map(({ lead, tests }) => [plain(lead), ...tests.map(code)].join('\n  - ')),
  ]
  const unverified = [
    ...(receipt && verdict !== 'verified' && verdict !== 'unchanged' ? [plain(receipt.reason)] : []),
    ...notes.filter(({ kind }) => ['uncertain', 'outside', 'snapshot'].includes(kind)).map(({ text }) => plain(text)),
    ...(changes.problem ? [plain(changes.problem)] : []),
  ]
  const goals = items.flatMap(({ body, turnId }) =>
    body.type === 'user_message' && standing.has(turnId) ? [quote(body.text)] : [],
  )
  const place = head
    ? `Branch ${code(head.branch ?? 'none')} at ${code(head.revision ?? 'no commit yet')}`
    : 'Not in a git repository'
  const more = changes.total > changes.files.length ? [`and ${changes.total - changes.files.length} more`] : []
  const text = [
    `# ${plain(thread.title)}`,
    `${place}, in ${code(project.name)}. Verdict: **${verdict ?? 'none yet'}**.${project.scripted ? ' The model was a script.' : ''}`,
    `## Goal\n\n${goals.join('\n\n') || 'None yet.'}`,
    section('Changes', [...changes.files.map(fileLine), ...more], 'None.'),
    section('Checks', checks, 'None ran.'),
    section('Not verified', [...new Set(unverified)], 'Nothing that Warrant knows of.'),
    section('Open questions', openQuestions(items, turns.at(-1)), 'None.'),
  ].join('\n\n')
  return { name: `${stem}.md`, text: `${text}\n` }
}
