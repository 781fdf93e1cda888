import { GitBranch } from 'lucide-react'
import { useState } from 'react'
import type { ThreadId } from '../../shared/ids.ts'
import type { ChangedFile, CommitDraft } from '../../shared/review.ts'
import { call } from '../connection/engine.ts'
import { useAnswer } from '../ui/answer.ts'
import { Button } from '../ui/Button.tsx'
import { TextArea } from '../ui/Field.tsx'
import { takeFocus } from '../ui/focus.ts'
import { Form } from '../ui/Form.tsx'
import { setKept, useKept } from '../connection/kept.ts'
import { Modal } from '../ui/Modal.tsx'
import { counted } from '../ui/numbers.ts'
import { Problem } from '../ui/Problem.tsx'
import { useAction } from '../ui/problems.ts'
import { Literal } from '../ui/Revealed.tsx'
import { Loading, Spinner } from '../ui/Spinner.tsx'
import { FileCounts, FileLabel } from './FileLabel.tsx'
import { addNotice } from './notices.ts'

const pathsOf = (files: ChangedFile[]) => new Set(files.map(({ path }) => path))

interface ChoiceProps {
  files: ChangedFile[]
  chosen: ChangedFile[]
  onChoose: (files: ChangedFile[]) => void
}

function FileChoice({ files, chosen, onChoose }: ChoiceProps) {
  const paths = pathsOf(chosen)
  const all = chosen.length === files.length
  return (
    <fieldset className="review-choice card" aria-label="Files">
      <label className="row">
        <input
          type="checkbox"
          checked={all}
          ref={(box) => {
            if (box) box.indeterminate = !all && chosen.length > 0
          }}
          onChange={() => onChoose(all ? [] : files)}
        />
        All uncommitted files
      </label>
      <div>
        {files.map((file) => (
          <label key={file.path} className="row">
            <input
              type="checkbox"
              checked={paths.has(file.path)}
              onChange={({ target }) =>
                onChoose(target.checked ? [...chosen, file] : chosen.filter((other) => other !== file))
              }
            />
            <FileLabel file={file} />
            <span className="fill" />
            <FileCounts file={file} />
          </label>
        ))}
      </div>
    </fieldset>
  )
}

interface Props {
  threadId: ThreadId
  onClose: () => void
}

function CommitForm({ threadId, first, onClose }: Props & { first: CommitDraft }) {
  const [{ branch, files }, setDraft] = useState(first)
  const [paths, setPaths] = useState(() => pathsOf(first.files))
  const messageKey = `commit-message:${threadId}` as const
  const message = useKept(messageKey) ?? first.message
  const { busy, problem, run } = useAction()
  const chosen = files.filter(({ path }) => paths.has(path))
  const ready = !busy && chosen.length > 0 && message.trim() !== ''

  async function commit(): Promise<void> {
    try {
      const revision = await call('commit/create', { threadId, message, fileIds: chosen.map(({ id }) => id) })
      addNotice({ kind: 'committed', threadId, revision, count: chosen.length })
      setKept(messageKey, null)
      onClose()
    } catch (error) {
      // A hook may have rewritten files, and the next try must name them as they are now.
      await call('commit/draft', { threadId }).then(setDraft, () => {})
      throw error
    }
  }

  return (
    <Form onSubmit={() => ready && run(commit)}>
      <p className="row soft">
        <GitBranch />
        {branch === null ? (
          'Not on a branch'
        ) : (
          <span>
            On branch <Literal text={branch} />
          </span>
        )}
      </p>
      <TextArea
        ref={takeFocus}
        label="Commit message"
        rows={6}
        value={message}
        onChange={(typed) => setKept(messageKey, typed)}
      />
      <FileChoice files={files} chosen={chosen} onChoose={(next) => setPaths(pathsOf(next))} />
      <small className="soft">
        Whatever else you have staged stays staged. The repository’s hooks run, outside the sandbox.
      </small>
      <Problem message={problem} />
      <div className="modal-actions row">
        {busy && <Spinner />}
        <Button onClick={onClose}>Cancel</Button>
        <Button look="primary" type="submit" disabled={!ready}>
          Commit {counted(chosen.length, 'file')}
        </Button>
      </div>
    </Form>
  )
}

export function CommitDialog({ threadId, onClose }: Props) {
  const { value: draft, waiting, problem } = useAnswer(threadId, () => call('commit/draft', { threadId }))
  return (
    <Modal title="Commit" onClose={onClose}>
      {draft && draft.files.length > 0 ? (
        <CommitForm threadId={threadId} first={draft} onClose={onClose} />
      ) : (
        <div className="stack">
          <Problem message={problem} />
          {draft && <p className="soft">There is nothing to commit.</p>}
          {waiting && <Loading>Looking for uncommitted files…</Loading>}
          <div className="modal-actions row">
            <Button onClick={onClose}>Close</Button>
          </div>
        </div>
      )}
    </Modal>
  )
}
