import { GitBranch } from 'lucide-react'
import { useState } from 'react'
import { type CommitDraft, type CommitFile, HELD_BACK } from '../../../shared/commit.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { listOf } from '../../../shared/wording.ts'
import { call, useAction, useCall } from '../../connection/calls.ts'
import { setKept, useKept } from '../../state/kept.ts'
import { Button } from '../../ui/Button.tsx'
import { Checkbox, Form, takeFocus, TextArea } from '../../ui/Form.tsx'
import { counted, formatCount } from '../../ui/format.ts'
import { Literal } from '../../ui/Literal.tsx'
import { Actions, Modal } from '../../ui/Modal.tsx'
import { Loading, Spinner } from '../../ui/Status.tsx'
import { ApprovalDock } from '../approvals/index.ts'
import { FileCounts, FileLabel } from './FileLabel.tsx'
import { addNotice } from './Footer.tsx'

interface ChoiceProps {
  title: string
  files: CommitFile[]
  chosen: ReadonlySet<string>
  onChoose: (paths: ReadonlySet<string>) => void
}

function FileChoice({ title, files, chosen, onChoose }: ChoiceProps) {
  if (files.length === 0) return null
  const paths = files.map(({ path }) => path)
  const heldBackFirst = files.toSorted((a, b) => Number(!a.heldBack) - Number(!b.heldBack))
  const ticked = paths.filter((path) => chosen.has(path)).length
  // A file that is held back goes in only by its own box.
  const unticked = files.flatMap(({ path, heldBack }) => (heldBack || chosen.has(path) ? [] : path))
  const tick = (some: string[], on: boolean) =>
    onChoose(new Set(on ? [...chosen, ...some] : [...chosen].filter((path) => !some.includes(path))))
  return (
    <fieldset className="review-choice card" aria-label={title}>
      <Checkbox
        className="row"
        checked={ticked === files.length}
        ref={(box) => {
          if (box) box.indeterminate = ticked > 0 && ticked < files.length
        }}
        disabled={ticked + unticked.length === 0}
        onChange={() => (unticked.length > 0 ? tick(unticked, true) : tick(paths, false))}
      >
        <span className="fill">{title}</span>
        <small className="soft">
          {formatCount(ticked)} of {formatCount(files.length)}
        </small>
      </Checkbox>
      <div>
        {heldBackFirst.map((file) => (
          <Checkbox
            key={file.path}
            className="row"
            checked={chosen.has(file.path)}
            onChange={(on) => tick([file.path], on)}
          >
            <FileLabel file={file} />
            {file.heldBack && <small className="warn">{HELD_BACK[file.heldBack]}</small>}
            <span className="fill" />
            <FileCounts file={file} />
          </Checkbox>
        ))}
      </div>
    </fieldset>
  )
}

const WHERE = {
  sandboxed: 'Hooks and filters run in the sandbox',
  'full-access': 'This thread has Full access, so hooks and filters run outside the sandbox',
  'no-sandbox': 'There is no sandbox on this machine, and hooks and filters can run code that the agent changed',
} satisfies Record<CommitDraft['runs'], string>

interface Props {
  threadId: ThreadId
  onClose: () => void
}

function CommitForm({ threadId, first, onClose }: Props & { first: CommitDraft }) {
  const [{ branch, files, programs, runs }, setDraft] = useState(first)
  const [paths, setPaths] = useState<ReadonlySet<string>>(
    () => new Set(first.files.flatMap(({ path, own, heldBack }) => (own && !heldBack ? path : []))),
  )
  const [unsandboxed, setUnsandboxed] = useState(false)
  const messageKey = `commit-message:${threadId}` as const
  const message = useKept(messageKey) ?? first.message
  const { busy, problem, run } = useAction()
  const chosen = files.filter(({ path }) => paths.has(path))
  const { own = [], other = [] } = Object.groupBy(files, (file) => (file.own ? 'own' : 'other'))
  const mustAgree = runs === 'no-sandbox' && programs.length > 0
  const ready = !busy && chosen.length > 0 && message.trim() !== '' && (unsandboxed || !mustAgree)

  async function commit(): Promise<void> {
    try {
      const fileIds = chosen.map(({ id }) => id)
      const revision = await call('commit/create', { threadId, message, fileIds, unsandboxed })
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
    <>
      {/* A hook may ask for a host, and the thread's own place for questions lies behind this dialog. */}
      {busy && <ApprovalDock threadId={threadId} />}
      <Form onSubmit={() => ready && run(commit)}>
        <p className="row soft">
          <GitBranch />
          <span>
            {branch === null ? 'Not on a branch' : 'On branch '}
            {branch !== null && <Literal text={branch} />}
          </span>
        </p>
        <TextArea
          ref={takeFocus}
          label="Commit message"
          rows={4}
          value={message}
          onChange={(typed) => setKept(messageKey, typed)}
        />
        <FileChoice title="Changed by this thread" files={own} chosen={paths} onChoose={setPaths} />
        <FileChoice title="Other uncommitted files" files={other} chosen={paths} onChoose={setPaths} />
        <small className="soft">
          Whatever else you have staged stays staged.{programs.length > 0 && ` ${WHERE[runs]}: ${listOf(programs)}.`}
        </small>
        {mustAgree && (
          <Checkbox checked={unsandboxed} onChange={setUnsandboxed}>
            Run them with my own rights
          </Checkbox>
        )}
        <Actions problem={problem}>
          {busy && <Spinner />}
          {/* A commit that has begun goes on. */}
          <Button onClick={onClose}>{busy ? 'Close' : 'Cancel'}</Button>
          <Button look="primary" type="submit" disabled={!ready}>
            Commit {counted(chosen.length, 'file')}
          </Button>
        </Actions>
      </Form>
    </>
  )
}

export function CommitDialog({ threadId, onClose }: Props) {
  const { value: draft, waiting, problem } = useCall('commit/draft', { threadId })
  return (
    <Modal title="Commit" onClose={onClose}>
      {draft && draft.files.length > 0 ? (
        <CommitForm threadId={threadId} first={draft} onClose={onClose} />
      ) : (
        <>
          {draft && <p className="soft">There is nothing to commit.</p>}
          {waiting && <Loading>Looking for uncommitted files…</Loading>}
          <Actions problem={problem}>
            <Button onClick={onClose}>Close</Button>
          </Actions>
        </>
      )}
    </Modal>
  )
}
