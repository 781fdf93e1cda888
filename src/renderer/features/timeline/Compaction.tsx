import { ChevronRight } from 'lucide-react'
import type { ItemStatus } from '../../../shared/items.ts'
import { useOpen } from '../../state/opened.ts'
import { Spinner } from '../../ui/Spinner.tsx'
import { Markdown } from '../../ui/text/Markdown.tsx'

const titles: Record<ItemStatus, string> = {
  in_progress: 'Compacting the history',
  completed: 'History compacted',
  failed: 'Compaction failed, and the history was kept',
  interrupted: 'Compaction was stopped, and the history was kept',
}

export function Compaction({ summary, status }: { summary: string; status: ItemStatus }) {
  const [open, toggle] = useOpen('summary', false)
  return (
    <article className="compaction" aria-label="Compaction">
      <small className={status === 'failed' ? 'divider row warn' : 'divider row soft'}>
        {status === 'in_progress' && <Spinner />}
        {status === 'completed' ? (
          <button type="button" className="row" aria-expanded={open} onClick={toggle}>
            {titles[status]}
            <ChevronRight className="chevron" />
          </button>
        ) : (
          titles[status]
        )}
      </small>
      {open && summary && (
        <div className="step-box step-request">
          <small className="soft">From here on, the model has this summary in place of what came before.</small>
          <Markdown text={summary} />
        </div>
      )}
    </article>
  )
}
