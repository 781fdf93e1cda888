import type { TurnId } from '../../../shared/ids.ts'
import type { UndoChoice } from '../../../shared/review.ts'
import { call } from '../../connection/engine.ts'
import { useAction } from '../../connection/problems.ts'
import { Button } from '../../ui/Button.tsx'
import { Modal } from '../../ui/Modal.tsx'
import { Problem } from '../../ui/Problem.tsx'
import { usePreview } from './preview.ts'
import { PreviewPanel } from './PreviewPanel.tsx'

const wording = {
  undo: {
    verb: 'Undo',
    detail: 'Takes back what this turn changed, by patch or by command. Other edits stay, and you can redo it.',
  },
  redo: { verb: 'Redo', detail: 'Puts back what was undone, onto the files as they are now.' },
}

export function UndoDialog({
  action,
  turnId,
  onClose,
}: {
  action: keyof typeof wording
  turnId: TurnId
  onClose: () => void
}) {
  const preview = usePreview({ action, turnId })
  const { busy, problem, run } = useAction()
  const { verb, detail } = wording[action]

  const { shown, toApply, choice } = preview
  const changes = shown && (shown.files.length > 0 || shown.git.some(({ outcome }) => outcome.kind !== 'left'))
  const isPartial = shown?.conflicts.some(({ path }) => !choice.replaced.includes(path))

  async function apply(chosen: UndoChoice): Promise<void> {
    try {
      await call('undo/apply', { action, turnId, ...chosen })
      onClose()
    } catch (error) {
      preview.refresh()
      throw error
    }
  }

  return (
    <Modal title={`${verb} this turn?`} wide onClose={onClose}>
      <div className="stack">
        <p className="soft">{detail}</p>
        <PreviewPanel preview={preview} direction={action} />
        <Problem message={problem} />
        <div className="row modal-actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button
            look="primary"
            disabled={busy || !toApply || !changes}
            onClick={() => toApply && run(() => apply(toApply))}
          >
            {isPartial && changes ? `${verb} the rest` : verb}
          </Button>
        </div>
      </div>
    </Modal>
  )
}
