import { ChevronRight, Columns2, FileDiff, Rows2 } from 'lucide-react'
import { useState } from 'react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import { messageOf } from '../../../shared/errors.ts'
import type { ChangedFile, ChangeList, ChangeScope } from '../../../shared/review.ts'
import type { Thread } from '../../../shared/threads.ts'
import { showFailure, call } from '../../connection/calls.ts'
import { useConnection } from '../../connection/engine.ts'
import { useThread } from '../../state/threadState.ts'
import { Button, Chip } from '../../ui/Button.tsx'
import { useDelay } from '../../ui/clock.ts'
import { counted, formatCount } from '../../ui/format.ts'
import { Empty, Failure, Spinner } from '../../ui/Status.tsx'
import { CommitDialog } from './CommitDialog.tsx'
import { Counts, totalsOf } from './FileLabel.tsx'
import { Footer } from './Footer.tsx'
import { Review } from './Review.tsx'
import { keyOfScope, ScopePicker, setScope, useScope } from './ScopePicker.tsx'
import './review.css'

/** The rest between two requests, while the files keep changing. */
const PAUSE_MS = 150

interface Answer {
  /** The thread and scope that it is for, and what was known of them when it was asked. */
  subject?: string
  moment?: string
  list?: ChangeList
  failure?: string
}

/** Makes one request at a time, and one more if something changed meanwhile. */
function useChangeList({ id: threadId, state }: Thread, scope: ChangeScope) {
  const changesVersion = useThread(threadId, (thread) => thread.changesVersion)
  const subject = `${threadId} ${keyOfScope(scope)}`
  const moment = `${changesVersion} ${state} ${useConnection()}`
  const [answer, setAnswer] = useState<Answer>({})
  const [asking, setAsking] = useState(false)
  const current = answer.subject === subject ? answer : {}

  async function ask(): Promise<void> {
    setAsking(true)
    try {
      setAnswer({ subject, moment, list: await call('changes/list', { threadId, scope }) })
    } catch (error) {
      setAnswer({ subject, moment, list: current.list, failure: messageOf(error) })
    }
    setAsking(false)
  }
  const due = !asking && current.moment !== moment
  useDelay(current.moment ? PAUSE_MS : 0, due ? answer : null, () => void ask())

  return { list: current.list, failure: current.failure, retry: () => setAnswer({ subject, list: current.list }) }
}

/** The receipt comes in the timeline, and the tab turns to the changes that it speaks of. */
function CheckButton({ thread: { id: threadId, state, archived } }: { thread: Thread }) {
  const running = state === 'running'

  function check(): void {
    setScope(threadId, { kind: 'uncommitted' })
    showFailure(call('checks/run', { threadId, what: 'uncommitted' }))
  }

  if (archived) return null
  const title = running
    ? 'Wait for the running turn, or stop it'
    : 'Run the checks on everything uncommitted, whoever changed it'
  return (
    <Button disabled={running} title={title} onClick={check}>
      Check
    </Button>
  )
}

const NO_FILES: ChangedFile[] = []
const useLayout = create(persist(() => ({ split: false, listed: true }), { name: 'review-layout' }))

function Nothing({ thread, scope }: { thread: Thread; scope: ChangeScope }) {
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
      <Chip
        className="review-layout"
        title={split ? 'Show the lines in one column' : 'Show old and new side by side'}
        onClick={() => useLayout.setState({ split: !split })}
      >
        {split ? <Columns2 /> : <Rows2 />}
        {split ? 'Split' : 'Unified'}
      </Chip>
      {files.length > 1 && (
        <Chip aria-expanded={listed} onClick={() => useLayout.setState({ listed: !listed })}>
          <ChevronRight className="chevron" />
          {counted(total, 'file')}
        </Chip>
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
    <section className="review pane" aria-label="Changes">
      <div className="review-tools row fixed gap-6">
        <ScopePicker threadId={thread.id} scope={scope} />
        {list && files.length > 0 ? <Totals files={files} total={list.total} /> : <span className="fill" />}
        <CheckButton thread={thread} />
        <Button onClick={() => setCommitting(true)}>Commit…</Button>
      </div>
      <Failure message={failure ?? null} onRetry={retry} />
      {list?.problem && <p className="review-remark prose warn">{list.problem}</p>}
      {list && list.total > files.length && (
        <p className="review-remark warn">
          Only the first {formatCount(files.length)} of {counted(list.total, 'file')} are shown and counted.
        </p>
      )}
      {list?.total === 0 && !list.problem && <Nothing thread={thread} scope={scope} />}
      {!list && !failure && (
        <div className="empty centred gap-4 review-late soft">
          <Spinner />
          Comparing files…
        </div>
      )}
      {list && <Review key={keyOfScope(scope)} threadId={thread.id} scope={scope} files={files} {...layout} />}
      <Footer threadId={thread.id} />
      {committing && <CommitDialog threadId={thread.id} onClose={() => setCommitting(false)} />}
    </section>
  )
}
