import { useState } from 'react'
import type { Thread } from '../../shared/threads.ts'
import type { ArchivePreview } from '../../shared/worktrees.ts'
import { call } from '../connection/engine.ts'
import { closeDialog } from '../threads/dialogs.ts'
import { useAnswer } from '../ui/answer.ts'
import { Confirm } from '../ui/Confirm.tsx'
import { Field } from '../ui/Field.tsx'
import { counted } from '../ui/numbers.ts'
import { Warning } from '../ui/Warning.tsx'
import { Paths } from '../worktrees/Paths.tsx'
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

function Consequences({ preview: { busy, unmerged, ignored }, saved }: { preview: ArchivePreview; saved: string }) {
  return (
    <>
      {busy && <Warning>It is still working, and will be stopped.</Warning>}
      {unmerged > 0 && (
        <Warning>
          Changes to {counted(unmerged, 'file')} have not been brought home. {saved}
        </Warning>
      )}
      {ignored.length > 0 && (
        <Warning>
          These ignored files are too large to keep, and will be deleted with the worktree: <Paths paths={ignored} />
        </Warning>
      )}
    </>
  )
}

export function ArchiveDialog({ thread, preview }: { thread: Thread; preview: ArchivePreview }) {
  return (
    <Confirm title="Archive this thread?" verb="Archive" onConfirm={() => archive(thread)} onClose={closeDialog}>
      <b className="prose">{thread.title}</b>
      <Consequences preview={preview} saved="They are saved on its branch, and return when you restore it." />
    </Confirm>
  )
}

export function DeleteDialog({ thread }: { thread: Thread }) {
  const { value, waiting } = useAnswer(thread.id, () => call('thread/previewArchive', { threadId: thread.id }))
  const remove = () => deleteThread(thread)
  return (
    <Confirm title="Delete this thread?" verb="Delete" danger ready={!waiting} onConfirm={remove} onClose={closeDialog}>
      <b className="prose">{thread.title}</b>
      <p className="soft">
        Its history, and that of its agents, is erased for good, and its turns can no longer be undone. The files in
        your project stay as they are.
      </p>
      {value && <Consequences preview={value} saved="They stay on its branch in your repository." />}
    </Confirm>
  )
}
