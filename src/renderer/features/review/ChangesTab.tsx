import { ChevronRight, Columns2, FileDiff, Rows2 } from 'lucide-react'
import { useState } from 'react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { ChangedFile, ChangeScope } from '../../../shared/review.ts'
import type { Thread } from '../../../shared/threads.ts'
import { useThread } from '../../state/threadState.ts'
import { Button } from '../../ui/Button.tsx'
import { Empty } from '../../ui/Empty.tsx'
import { counted, formatCount } from '../../ui/numbers.ts'
import { Problem } from '../../ui/Problem.tsx'
import { Spinner } from '../../ui/Spinner.tsx'
import { useChangeList } from './changeList.ts'
import { CheckButton } from './CheckButton.tsx'
import { CommitDialog } from './CommitDialog.tsx'
import { Counts } from './FileLabel.tsx'
import { Footer } from './Footer.tsx'
import { Review } from './Review.tsx'
import { keyOfScope, setScope, useScope } from './scope.ts'
import { ScopePicker } from './ScopePicker.tsx'
import { totalsOf } from './totals.ts'
import './review.css'

const NO_FILES: ChangedFile[] = []
const useLayout = create(persist(() => ({ split: false, listed: true }), { name: 'review-layout' }))

interface Props {
  thread: Thread
  scope: ChangeScope
}

function Nothing({ thread, scope }: Props) {
  const turn = useThread(thread.id, ({ turns }) => turns.find(({ id }) => scope.kind === 'turn' && id === scope.turnId))
  const running = (scope.kind === 'turn' ? turn?.status : thread.state) === 'running'

  function explain(): [string, string] {
    if (scope.kind === 'uncommitted') return ['Nothing is uncommitted', 'The files are as in the last commit.']
    if (running || thread.state === 'new')
      return ['No changes yet', 'What patches and commands change shows here as the agent works.']
    if (turn?.undo === 'undone') return ['This turn was undone', 'Redo it to bring its changes back.']
    return [`No changes in this ${scope.kind}`, 'The agent changed no file, or its changes were taken back.']
  }

  const [title, detail] = explain()
  const widen = (
    <Button onClick={() => setScope(thread.id, { kind: 'uncommitted' })}>Show everything uncommitted</Button>
  )
  return (
    <Empty icon={FileDiff} title={title} action={scope.kind !== 'uncommitted' && widen}>
      {detail}
    </Empty>
  )
}

function Totals({ files, total }: { files: ChangedFile[]; total: number }) {
  const { split, listed } = useLayout()
  return (
    <>
      <button
        type="button"
        className="chip review-layout"
        title={split ? 'Show the lines in one column' : 'Show old and new side by side'}
        onClick={() => useLayout.setState({ split: !split })}
      >
        {split ? <Columns2 /> : <Rows2 />}
        {split ? 'Split' : 'Unified'}
      </button>
      {files.length > 1 && (
        <button
          type="button"
          className="chip"
          aria-expanded={listed}
          onClick={() => useLayout.setState({ listed: !listed })}
        >
          <ChevronRight className="chevron" />
          {counted(total, 'file')}
        </button>
      )}
      <span className="end">
        <Counts {...totalsOf(files)} />
      </span>
    </>
  )
}

export function ChangesTab({ thread }: { thread: Thread }) {
  const scope = useScope(thread.id)
  const { list, failure, retry } = useChangeList(thread, scope)
  const layout = useLayout()
  const [committing, setCommitting] = useState(false)
  const files = list?.files ?? NO_FILES
  return (
    <section className="review" aria-label="Changes">
      <div className="review-tools row">
        <ScopePicker threadId={thread.id} scope={scope} />
        {list && files.length > 0 ? <Totals files={files} total={list.total} /> : <span className="fill" />}
        <CheckButton thread={thread} />
        <Button onClick={() => setCommitting(true)}>Commit…</Button>
      </div>
      {failure && (
        <div className="review-remark row">
          <Problem message={failure} />
          <Button onClick={retry}>Try again</Button>
        </div>
      )}
      {list?.problem && <p className="review-remark prose warn">{list.problem}</p>}
      {list && list.total > files.length && (
        <p className="review-remark warn">
          Only the first {formatCount(files.length)} of {counted(list.total, 'file')} are shown and counted.
        </p>
      )}
      {list?.total === 0 && !list.problem && <Nothing thread={thread} scope={scope} />}
      {!list && !failure && (
        <div className="empty review-late soft">
          <Spinner />
          Comparing files…
        </div>
      )}
      {list && (
        <Review
          key={`${thread.id} ${keyOfScope(scope)}`}
          threadId={thread.id}
          scope={scope}
          files={files}
          {...layout}
        />
      )}
      <Footer threadId={thread.id} />
      {committing && <CommitDialog threadId={thread.id} onClose={() => setCommitting(false)} />}
    </section>
  )
}
