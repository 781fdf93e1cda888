import { Archive } from 'lucide-react'
import type { Thread } from '../../../../shared/threads.ts'
import { useAction } from '../../../connection/problems.ts'
import { openDialog } from '../../../state/dialogs.ts'
import { Button } from '../../../ui/Button.tsx'
import { Problem } from '../../../ui/Problem.tsx'
import { restore } from './archiving.ts'

/** Stands in for the composer. */
export function RestoreBanner({ thread }: { thread: Thread }) {
  const { busy, problem, run } = useAction()
  return (
    <section className="card" aria-label="Archived">
      <div className="row wrap">
        <Archive className="soft" />
        <p className="fill">
          <b>Archived.</b>{' '}
          <span className="soft">Restore it to go on{thread.worktree && ', with its worktree as it was'}.</span>
        </p>
        <Button look="quiet" onClick={() => openDialog({ kind: 'delete', thread })}>
          Delete…
        </Button>
        <Button look="primary" disabled={busy} onClick={() => run(() => restore(thread))}>
          Restore
        </Button>
      </div>
      <Problem message={problem} />
    </section>
  )
}
