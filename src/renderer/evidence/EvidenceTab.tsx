import { Download } from 'lucide-react'
import type { TurnId } from '../../shared/ids.ts'
import type { Item } from '../../shared/items.ts'
import { withEarlierItems } from '../../shared/reducers.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import { call } from '../connection/engine.ts'
import { updateThread, useThread } from '../threads/threadState.ts'
import { inOrder } from '../timeline/rows.ts'
import { StepsStartClosed } from '../timeline/Step.tsx'
import { Button } from '../ui/Button.tsx'
import { Problem } from '../ui/Problem.tsx'
import { useAction } from '../ui/problems.ts'
import { downloadThread } from './download.ts'
import { EvidenceRow } from './EvidenceRow.tsx'
import { factsOf } from './facts.ts'
import './evidence.css'

const TITLE_CHARS = 200
const untitled: Record<Turn['kind'], string> = {
  work: 'Continued',
  compact: 'Compaction',
  checks: 'Checks, run again',
  landing: 'Bringing the work home',
}

function titleOf(turn: Turn, items: Item[]): string {
  for (const { body } of items) if (body.type === 'user_message') return body.text.slice(0, TITLE_CHARS)
  return untitled[turn.kind]
}

function byTurn(items: Item[]): Map<TurnId, Item[]> {
  const groups = new Map<TurnId, Item[]>()
  for (const item of items) {
    const group = groups.get(item.turnId)
    if (group) group.push(item)
    else groups.set(item.turnId, [item])
  }
  return groups
}

export function EvidenceTab({ thread: { id: threadId, state } }: { thread: Thread }) {
  const { items, turns, hasEarlier } = useThread(threadId, (loaded) => loaded)
  const { busy, problem, run } = useAction()
  const groups = byTurn(items)
  const sections = inOrder(turns)
    .toReversed()
    .map((turn) => {
      const own = groups.get(turn.id) ?? []
      return { turn, title: titleOf(turn, own), actions: own.filter(({ body }) => factsOf(body) !== null) }
    })
    .filter(({ actions }) => actions.length > 0)

  async function loadEarlier(): Promise<void> {
    const page = await call('thread/items', { threadId, before: items[0]?.position ?? 0 })
    updateThread(threadId, (loaded) => withEarlierItems(loaded, page))
  }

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
          {sections.map(({ turn, title, actions }) => (
            <section key={turn.id} aria-label={title}>
              <div className="row">
                <h3 className="clip">{title}</h3>
                <small className="end soft">
                  {new Date(turn.startedAt).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })}
                </small>
              </div>
              <ol className="evidence-actions">
                {actions.map((item) => (
                  <EvidenceRow key={item.id} threadId={threadId} item={item} />
                ))}
              </ol>
            </section>
          ))}
        </StepsStartClosed>
        {hasEarlier ? (
          <Button look="quiet" disabled={busy} onClick={() => run(loadEarlier)}>
            Load earlier actions
          </Button>
        ) : (
          sections.length === 0 && (
            <p className="inspector-empty soft">
              Each command, patch and approval will show here, with who allowed it.
            </p>
          )
        )}
      </div>
    </div>
  )
}
