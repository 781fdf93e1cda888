import { Download, ListChecks } from 'lucide-react'
import { memo, useMemo } from 'react'
import { Virtualizer } from 'virtua'
import type { ThreadId } from '../../../shared/ids.ts'
import type { AllowedBy, BodyOf, Item, ItemBody } from '../../../shared/items.ts'
import type { Params } from '../../../shared/methods.ts'
import type { Thread, Turn } from '../../../shared/threads.ts'
import { call, useAction } from '../../connection/calls.ts'
import { OpenScope } from '../../state/opened.ts'
import { loadEarlier, useThread } from '../../state/threadState.ts'
import { inOrder, turnTitle } from '../../state/turns.ts'
import { Button } from '../../ui/Button.tsx'
import { formatMoment } from '../../ui/format.ts'
import { Literal } from '../../ui/Literal.tsx'
import { Empty, Problem } from '../../ui/Status.tsx'
import { FullOutput, Voided, WholeCommand } from '../../ui/text/CommandOutput.tsx'
import { CommandOutcome, StatusIcon } from './CommandStep.tsx'
import { ItemRow } from './ItemRow.tsx'
import { Step, StepsStartClosed } from './Step.tsx'
import './timeline.css'

const allowances: Record<AllowedBy, string> = {
  mode: 'allowed by the mode',
  user: 'allowed by you',
  rule: 'allowed by a rule',
}

const BY_MODEL = 'Asked by the model'

/** Who asked for an action and who let it happen. Null for what is only said, and not done. */
function factsOf(body: ItemBody): string[] | null {
  switch (body.type) {
    case 'command_execution':
      return [
        body.askedBy === 'warrant' ? 'Asked by Warrant' : BY_MODEL,
        allowances[body.allowedBy],
        body.sandboxed ? 'sandboxed' : 'not sandboxed',
      ]
    case 'file_change':
    case 'mcp_tool_call':
      return [BY_MODEL, allowances[body.allowedBy]]
    case 'command_input':
    case 'image_view':
    case 'exploration':
    case 'web_search':
    case 'web_fetch':
    case 'note':
    case 'child_agent':
      return [BY_MODEL]
    case 'tool_error':
      return [BY_MODEL, 'refused']
    case 'landing':
      return [body.child ? BY_MODEL : 'Asked by you']
    case 'approval':
      return []
    default:
      return null
  }
}

/** The browser reads the blob some time after the click. */
const KEPT_MS = 60_000

/** On the desktop, a download opens the system's save dialog. */
async function downloadThread(params: Params<'thread/export'>): Promise<void> {
  const { name, text } = await call('thread/export', params)
  const link = document.createElement('a')
  link.href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }))
  link.download = name
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), KEPT_MS)
}

function CommandRecord({ item, body }: { item: Item; body: BodyOf<'command_execution'> }) {
  return (
    <Step
      label="Command"
      icon={<StatusIcon status={item.status} body={body} />}
      summary={<Literal text={body.command} clip />}
      outcome={<CommandOutcome body={body} status={item.status} />}
      details={
        <div className="step-box">
          <WholeCommand text={body.command} />
          <p className="step-caveat small line-below soft">
            Started {new Date(body.startedAt).toLocaleString()} in <Literal text={body.cwd} />
          </p>
          <Voided body={body} />
          <FullOutput
            running={item.status === 'in_progress'}
            read={(offset) => call('command/output', { itemId: item.id, offset })}
          />
        </div>
      }
    />
  )
}

const EvidenceRow = memo(function EvidenceRow({ threadId, item }: { threadId: ThreadId; item: Item }) {
  const { body } = item
  const outside = body.type === 'command_execution' && !body.sandboxed
  return (
    <div className="evidence-action column">
      {body.type === 'command_execution' ? (
        <CommandRecord item={item} body={body} />
      ) : (
        <ItemRow threadId={threadId} item={item} />
      )}
      <small className={outside ? 'evidence-facts warn' : 'evidence-facts soft'}>{factsOf(body)?.join(' · ')}</small>
    </div>
  )
})

const AHEAD_PX = 600
const untitled: Record<Turn['kind'], string> = {
  work: 'Continued',
  compact: 'Compaction',
  checks: 'Checks',
  landing: 'Bringing the work home',
}

type Row = { turn: Turn; title: string } | { item: Item }

function rowsOf(items: Item[], turns: Turn[]): Row[] {
  const byTurn = Map.groupBy(items, ({ turnId }) => turnId)
  return inOrder(turns)
    .toReversed()
    .flatMap((turn): Row[] => {
      const own = byTurn.get(turn.id) ?? []
      const actions = own.filter(({ body }) => factsOf(body) !== null).map((item) => ({ item }))
      return actions.length > 0 ? [{ turn, title: turnTitle(turn.id, own) ?? untitled[turn.kind] }, ...actions] : []
    })
}

export function EvidenceTab({ thread: { id: threadId, state } }: { thread: Thread }) {
  const { items, turns, hasEarlier } = useThread(threadId, (loaded) => loaded)
  const { busy, problem, run } = useAction()
  const rows = useMemo(() => rowsOf(items, turns), [items, turns])

  const exportAs = (format: 'markdown' | 'json', label: string, title: string) => (
    <Button
      look="quiet"
      title={title}
      disabled={busy || state === 'new'}
      onClick={() => run(() => downloadThread({ threadId, format }))}
    >
      <Download />
      {label}
    </Button>
  )

  return (
    <div className="evidence pane">
      <div className="inspector-tools line-below row fixed gap-2">
        <small className="fill clip soft">Every action, latest turn first</small>
        {exportAs('markdown', 'Hand-off', 'Save the goal, changes, checks and open questions as Markdown')}
        {exportAs('json', 'JSON', 'Save the whole record as JSON')}
      </div>
      <Problem message={problem} />
      <div className="evidence-turns column fill scrolls">
        <StepsStartClosed value>
          <Virtualizer data={rows} bufferSize={AHEAD_PX}>
            {(row) =>
              'item' in row ? (
                <OpenScope key={row.item.id} value={`evidence of ${row.item.id}`}>
                  <EvidenceRow threadId={threadId} item={row.item} />
                </OpenScope>
              ) : (
                <div key={row.turn.id} className="evidence-turn row">
                  <h2 className="clip">{row.title}</h2>
                  <small className="end soft">{formatMoment(row.turn.startedAt)}</small>
                </div>
              )
            }
          </Virtualizer>
        </StepsStartClosed>
        {hasEarlier ? (
          <Button look="quiet" disabled={busy} onClick={() => run(() => loadEarlier(threadId))}>
            Load earlier actions
          </Button>
        ) : (
          rows.length === 0 && (
            <Empty icon={ListChecks} title="No actions yet">
              Each command, patch and approval will show here, with who allowed it.
            </Empty>
          )
        )}
      </div>
    </div>
  )
}
