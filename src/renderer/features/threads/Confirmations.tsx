import { GitBranch } from 'lucide-react'
import { Fragment, useState } from 'react'
import type { Thread } from '../../../shared/threads.ts'
import type { ArchivePreview, WorktreeLosses } from '../../../shared/worktrees.ts'
import { call, useCall } from '../../connection/calls.ts'
import { closeDialog } from '../../state/dialogs.ts'
import { Field } from '../../ui/Form.tsx'
import { counted } from '../../ui/format.ts'
import { Literal, Paths } from '../../ui/Literal.tsx'
import { Confirm } from '../../ui/Modal.tsx'
import { Loading, Problem, Remark, Warning } from '../../ui/Status.tsx'
import { archive, deleteThread } from './Archive.tsx'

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

/** Nothing where there are no paths. */
function Erased({ paths, children }: { paths: string[]; children: string }) {
  return (
    paths.length > 0 && (
      <Warning>
        {children} <Paths paths={paths} />
      </Warning>
    )
  )
}

export function RebuiltFiles({ paths }: { paths: string[] }) {
  return <Erased paths={paths}>These ignored files look like what tools make again, and will be deleted:</Erased>
}

function Losses({ losses }: { losses: WorktreeLosses }) {
  const { branches, unmerged, spent, files, stashes, tags, stranded } = losses
  return (
    <>
      {stranded.length > 0 && (
        <Warning>
          The project’s repository is gone, so nothing can be saved there. All of the thread’s files and commits are
          erased, with <Paths paths={stranded} named={8} />.
        </Warning>
      )}
      <Erased paths={files}>No commit holds these, so they are erased with the worktree:</Erased>
      <Erased paths={stashes}>Its stash is erased:</Erased>
      <Erased paths={tags}>Its tags are erased:</Erased>
      {spent && (
        <Remark icon={<GitBranch className="soft" />}>
          The branch <Literal text={spent.branch} /> is deleted
          {spent.commits > 0 && `, with ${counted(spent.commits, 'commit')}`}. It has no change left to bring home.
        </Remark>
      )}
      {branches.length > 0 && (
        <Remark icon={<GitBranch className="soft" />}>
          {unmerged > 0 ? `Changes to ${counted(unmerged, 'file')}` : 'Some commits'} have not been brought home. They
          stay in your repository, on <Paths paths={branches} />.
        </Remark>
      )}
    </>
  )
}

export function DeleteDialog({ thread }: { thread: Thread }) {
  const { value, waiting, problem } = useCall('thread/previewDelete', { threadId: thread.id })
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
