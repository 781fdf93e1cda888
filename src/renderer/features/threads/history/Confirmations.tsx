import { GitBranch } from 'lucide-react'
import { Fragment, useState } from 'react'
import type { Thread } from '../../../../shared/threads.ts'
import type { ArchivePreview, WorktreeLosses } from '../../../../shared/worktrees.ts'
import { useAnswer } from '../../../connection/answer.ts'
import { call } from '../../../connection/engine.ts'
import { closeDialog } from '../../../state/dialogs.ts'
import { Confirm } from '../../../ui/Confirm.tsx'
import { Field } from '../../../ui/Field.tsx'
import { counted } from '../../../ui/numbers.ts'
import { Paths } from '../../../ui/Paths.tsx'
import { Problem } from '../../../ui/Problem.tsx'
import { Loading } from '../../../ui/Spinner.tsx'
import { Warning } from '../../../ui/Warning.tsx'
import { archive, deleteThread } from './archiving.ts'

export function RenameDialog({ thread }: { thread: Thread }) {
  const [title, setTitle] = useState(thread.title)
  const rename = () => call('thread/update', { threadId: thread.id, title })
  return (
    <Confirm title="Rename thread" verb="Rename" ready={title.trim() !== ''} onConfirm={rename} onClose={closeDialog}>
      <Field
        label="Title"
        maxLength={200}
        value={title}
        onChange={setTitle}
        onFocus={({ target }) => target.select()}
      />
    </Confirm>
  )
}

const STILL_WORKING = <Warning>It is still working, and will be stopped.</Warning>

export function RebuiltFiles({ paths }: { paths: string[] }) {
  return (
    paths.length > 0 && (
      <Warning>
        These ignored files look like what tools make again, and will be deleted:{' '}
        <Paths paths={paths} named={Infinity} />
      </Warning>
    )
  )
}

export function ArchiveDialog({ thread, preview }: { thread: Thread; preview: ArchivePreview }) {
  const { busy, unmerged, ignored } = preview
  return (
    <Confirm title="Archive this thread?" verb="Archive" onConfirm={() => archive(thread)} onClose={closeDialog}>
      <b className="prose">{thread.title}</b>
      {busy && STILL_WORKING}
      {unmerged > 0 && (
        <Warning>
          Changes to {counted(unmerged, 'file')} have not been brought home. They are kept, and return when you restore
          it.
        </Warning>
      )}
      <RebuiltFiles paths={ignored} />
    </Confirm>
  )
}

function Losses({ losses }: { losses: WorktreeLosses }) {
  const { branches, unmerged, spent, files, stashes, tags, stranded } = losses
  return (
    <>
      {stranded.length > 0 && (
        <Warning>
          The project’s repository is gone, so nothing can be saved there. All of the thread’s files and commits are
          erased, with <Paths paths={stranded} />.
        </Warning>
      )}
      {files.length > 0 && (
        <Warning>
          No commit holds these, so they are erased with the worktree: <Paths paths={files} named={Infinity} />
        </Warning>
      )}
      {stashes.length > 0 && (
        <Warning>
          Its stash is erased: <Paths paths={stashes} named={Infinity} />
        </Warning>
      )}
      {tags.length > 0 && (
        <Warning>
          Its tags are erased: <Paths paths={tags} named={Infinity} />
        </Warning>
      )}
      {spent && (
        <p className="remark">
          <GitBranch className="soft" />
          <span className="prose">
            The branch <Paths paths={[spent.branch]} /> is deleted
            {spent.commits > 0 && `, with ${counted(spent.commits, 'commit')}`}. It has no change left to bring home.
          </span>
        </p>
      )}
      {branches.length > 0 && (
        <p className="remark">
          <GitBranch className="soft" />
          <span className="prose">
            {unmerged > 0 ? `Changes to ${counted(unmerged, 'file')}` : 'Some commits'} have not been brought home. They
            stay in your repository, on <Paths paths={branches} named={Infinity} />.
          </span>
        </p>
      )}
    </>
  )
}

export function DeleteDialog({ thread }: { thread: Thread }) {
  const { value, waiting, problem } = useAnswer(thread.id, () => call('thread/previewDelete', { threadId: thread.id }))
  const remove = () => deleteThread(thread)
  return (
    <Confirm
      title="Delete this thread?"
      verb="Delete"
      danger
      ready={Boolean(value)}
      onConfirm={remove}
      onClose={closeDialog}
    >
      <b className="prose">{thread.title}</b>
      <p className="soft">
        Its history, and that of its agents, is erased for good, and its turns can no longer be undone. The files in
        your project stay as they are.
      </p>
      {waiting && <Loading>Looking at what will be gone</Loading>}
      {value?.busy && STILL_WORKING}
      {value?.threads.map(({ id, title, worktree }) => (
        <Fragment key={id}>
          {id !== thread.id && (
            <p className="prose">
              <span className="soft">With its agent</span> <b>{title}</b>
            </p>
          )}
          {worktree && <Losses losses={worktree} />}
        </Fragment>
      ))}
      <Problem message={problem} />
    </Confirm>
  )
}
