import { Columns3 } from 'lucide-react'
import type { ContestId } from '../../../../shared/ids.ts'
import type { Thread } from '../../../../shared/threads.ts'
import { showPage, useView } from '../../../state/view.ts'
import { NeedsYouIcon, RunningIcon } from '../StateIcon.tsx'
import { FoldButton, RowFrame } from './RowFrame.tsx'

interface Props {
  contestId: ContestId
  title: string
  attempts: Thread[]
  folded: boolean
  needs: boolean
}

export function ContestRow({ contestId, title, attempts, folded, needs }: Props) {
  const shown = useView(({ page }) => page?.kind === 'contest' && page.contestId === contestId)
  const running = attempts.some(({ state }) => state === 'running')
  const unread = !running && attempts.some((attempt) => attempt.unread)
  return (
    <RowFrame depth={0}>
      <button
        type="button"
        className="side-row"
        aria-current={shown}
        title={title}
        onClick={() => showPage({ kind: 'contest', contestId })}
      >
        {needs ? <NeedsYouIcon /> : running ? <RunningIcon /> : <Columns3 className="soft" />}
        <span className={unread ? 'clip side-unread' : 'clip'}>{title}</span>
        <small className={needs ? 'end warn' : 'end soft'}>{needs ? 'needs you' : `best of ${attempts.length}`}</small>
      </button>
      <FoldButton id={contestId} folded={folded} label={`Attempts at ${title}`} />
    </RowFrame>
  )
}
