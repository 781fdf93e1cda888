import { Archive, X } from 'lucide-react'
import { useState } from 'react'
import { create } from 'zustand'
import { limits } from '../../../shared/limits.ts'
import type { Project, Thread } from '../../../shared/threads.ts'
import { showFailure, call, useAction, useCall } from '../../connection/calls.ts'
import { closeDialog, openDialog } from '../../state/dialogs.ts'
import { shownThreadId, showThread, useView } from '../../state/view.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { useDelay, useNow } from '../../ui/clock.ts'
import { formatAge } from '../../ui/format.ts'
import { Actions, Modal } from '../../ui/Modal.tsx'
import { Problem, Spinner } from '../../ui/Status.tsx'
import { listedThreads } from './order.ts'
import './threads.css'

/** The thread whose archiving can still be undone with one click. */
const useJustArchived = create<Thread | null>(() => null)

/** Runs what takes a thread off the list. If it was on screen, its neighbour takes its place. */
async function putAway(thread: Thread, method: 'thread/archive' | 'thread/delete'): Promise<void> {
  const listed = listedThreads().filter(
    ({ id, projectId, parent }) => id === thread.id || (projectId === thread.projectId && !parent),
  )
  const index = listed.findIndex(({ id }) => id === thread.id)
  const neighbour = listed.find(({ id }) => id === thread.parent?.id) ?? listed[index + 1] ?? listed[index - 1]
  await call(method, { threadId: thread.id })
  if (neighbour && shownThreadId(useView.getState()) === thread.id) showThread(neighbour)
}

export async function archive(thread: Thread): Promise<void> {
  await putAway(thread, 'thread/archive')
  useJustArchived.setState(thread, true)
}

export async function deleteThread(thread: Thread): Promise<void> {
  await putAway(thread, 'thread/delete')
  if (useJustArchived.getState()?.id === thread.id) useJustArchived.setState(null, true)
}

/** Asks first only when archiving would interrupt something or put work away. */
export async function askToArchive(thread: Thread): Promise<void> {
  const preview = await call('thread/previewArchive', { threadId: thread.id })
  if (preview.busy || preview.unmerged > 0 || preview.ignored.length > 0)
    openDialog({ kind: 'archive', thread, preview })
  else await archive(thread)
}

async function restore(thread: Thread): Promise<void> {
  await call('thread/unarchive', { threadId: thread.id })
  if (useJustArchived.getState()?.id === thread.id) useJustArchived.setState(null, true)
  showThread(thread)
}

const UNDO_MS = 12_000
const dismiss = () => useJustArchived.setState(null, true)

export function UndoArchive() {
  const thread = useJustArchived()
  useDelay(UNDO_MS, thread, dismiss)
  return (
    <output>
      {thread && (
        <span className="toast archived-toast row floating raised">
          <span className="clip">
            <span className="soft">Archived</span> {thread.title}
          </span>
          <Button aria-label="Undo archiving" onClick={() => showFailure(restore(thread))}>
            Undo
          </Button>
          <IconButton icon={X} label="Dismiss" onClick={dismiss} />
        </span>
      )}
    </output>
  )
}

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

export function ArchivedDialog({ project }: { project: Project }) {
  const [earlier, setEarlier] = useState<Thread[]>([])
  const after = earlier.at(-1)?.id ?? null
  const page = useCall('thread/listArchived', { projectId: project.id, after })
  const { busy, problem, run } = useAction()
  const now = useNow(60_000)
  const threads = [...earlier, ...(page.value ?? [])]

  function open(thread: Thread): void {
    showThread(thread)
    closeDialog()
  }

  return (
    <Modal title={`Archived threads of ${project.name}`} onClose={closeDialog}>
      {threads.length > 0 && (
        <ul className="archived-list scrolls">
          {threads.map((thread) => (
            <li key={thread.id} className="row">
              <button type="button" className="side-row row hoverable fill" onClick={() => open(thread)}>
                <span className="clip">{thread.title}</span>
                <small className="archived-branch fill clip soft">{thread.worktree?.branch}</small>
                <small className="end soft">{formatAge(thread.updatedAt, now)}</small>
              </button>
              <Button
                aria-label={`Restore ${thread.title}`}
                disabled={busy}
                onClick={() => run(() => restore(thread).then(closeDialog))}
              >
                Restore
              </Button>
            </li>
          ))}
        </ul>
      )}
      {page.value && threads.length === 0 && (
        <p className="soft">None yet. Archive a thread from its menu in the sidebar, and it is kept here.</p>
      )}
      <Actions problem={problem ?? page.problem}>
        {(page.waiting || busy) && <Spinner />}
        {page.value?.length === limits.threadsPerPage && (
          <Button onClick={() => setEarlier(threads)}>Show older</Button>
        )}
        <Button onClick={closeDialog}>Close</Button>
      </Actions>
    </Modal>
  )
}
