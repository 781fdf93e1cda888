import { useState } from 'react'
import { limits } from '../../../../shared/limits.ts'
import type { Project, Thread } from '../../../../shared/threads.ts'
import { useAnswer } from '../../../connection/answer.ts'
import { call } from '../../../connection/engine.ts'
import { useAction } from '../../../connection/problems.ts'
import { closeDialog } from '../../../state/dialogs.ts'
import { showThread } from '../../../state/view.ts'
import { Button } from '../../../ui/Button.tsx'
import { useNow } from '../../../ui/clock.ts'
import { Modal } from '../../../ui/Modal.tsx'
import { Problem } from '../../../ui/Problem.tsx'
import { Spinner } from '../../../ui/Spinner.tsx'
import { formatAge } from '../../../ui/time.ts'
import { restore } from './archiving.ts'
import './history.css'

export function ArchivedDialog({ project }: { project: Project }) {
  const [earlier, setEarlier] = useState<Thread[]>([])
  const after = earlier.at(-1)?.id ?? null
  const page = useAnswer(after ?? '', () => call('thread/listArchived', { projectId: project.id, after }))
  const { busy, problem, run } = useAction()
  const now = useNow(60_000)
  const threads = [...earlier, ...(page.value ?? [])]

  function open(thread: Thread): void {
    showThread(thread)
    closeDialog()
  }

  return (
    <Modal title={`Archived threads of ${project.name}`} onClose={closeDialog}>
      <div className="stack">
        {threads.length > 0 && (
          <ul className="archived-list">
            {threads.map((thread) => (
              <li key={thread.id} className="row">
                <button type="button" className="side-row fill" onClick={() => open(thread)}>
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
        <Problem message={problem ?? page.problem} />
        <div className="modal-actions row">
          {(page.waiting || busy) && <Spinner />}
          {page.value?.length === limits.threadsPerPage && (
            <Button onClick={() => setEarlier(threads)}>Show older</Button>
          )}
          <Button onClick={closeDialog}>Close</Button>
        </div>
      </div>
    </Modal>
  )
}
