import type { DraftKey } from '../../../shared/drafts.ts'
import { useAction } from '../../connection/problems.ts'
import { setKept, useKept } from '../../state/kept.ts'
import { Button } from '../../ui/Button.tsx'
import { EditBox } from '../../ui/EditBox.tsx'
import { Problem } from '../../ui/Problem.tsx'

interface Props {
  /** Where its text is kept until it is saved. */
  name: DraftKey
  onSave: (text: string) => Promise<void>
  onDone: () => void
}

export function NoteEditor({ name, onSave, onDone }: Props) {
  const text = useKept(name) ?? ''
  const { busy, problem, run } = useAction()
  const canSave = !busy && text.trim() !== ''

  function close(): void {
    setKept(name, null)
    onDone()
  }

  const save = () => run(() => onSave(text).then(close))

  return (
    <li className="note-editor">
      <EditBox
        label="Note"
        readOnly={busy}
        value={text}
        onChange={(typed) => setKept(name, typed)}
        onEnter={() => canSave && save()}
      />
      <Problem message={problem} />
      <div className="end row">
        <Button onClick={close}>Cancel</Button>
        <Button look="primary" disabled={!canSave} onClick={save}>
          Save
        </Button>
      </div>
    </li>
  )
}
