import { Download, ListChecks } from 'lucide-react'
import { useMemo } from 'react'
import { Virtualizer } from 'virtua'
import type { Item } from '../../../../shared/items.ts'
import type { Thread, Turn } from '../../../../shared/threads.ts'
import { useAction } from '../../../connection/problems.ts'
import { OpenScope } from '../../../state/opened.ts'
import { useThread } from '../../../state/threadState.ts'
import { inOrder, turnTitle } from '../../../state/turns.ts'
import { Button } from '../../../ui/Button.tsx'
import { Empty } from '../../../ui/Empty.tsx'
import { Problem } from '../../../ui/Problem.tsx'
import { loadEarlier } from '../earlier.ts'
import { StepsStartClosed } from '../Step.tsx'
import { downloadThread } from './download.ts'
import { EvidenceRow } from './EvidenceRow.tsx'
import { factsOf } from './facts.ts'
import './evidence.css'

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
    <div className="evidence">
      <div className="inspector-tools row">
        <small className="fill clip soft">Every action, latest turn first</small>
        {exportAs('markdown', 'Hand-off', 'Save the goal, changes, checks and open questions as Markdown')}
        {exportAs('json', 'JSON', 'Save the whole record as JSON')}
      </div>
      <Problem message={problem} />
      <div className="evidence-turns">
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
                  <small className="end soft">
                    {new Date(row.turn.startedAt).toLocaleString(undefined, {
                      dateStyle: 'medium',
                      timeStyle: 'short',
                    })}
                  </small>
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
