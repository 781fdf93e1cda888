import type { TurnId } from '../../../shared/ids.ts'
import { call } from '../../connection/calls.ts'
import { Confirm } from '../../ui/Modal.tsx'
import { PreviewPanel, usePreview } from './PreviewPanel.tsx'

const wording = {
  undo: {
    verb: 'Undo',
    detail: 'Takes back what this turn changed, by patch or by command. Other edits stay, and you can redo it.',
  },
  redo: { verb: 'Redo', detail: 'Puts back what was undone, onto the files as they are now.' },
}

interface Props {
  action: keyof typeof wording
  turnId: TurnId
  onClose: () => void
}

export function UndoDialog({ action, turnId, onClose }: Props) {
  const preview = usePreview({ action, turnId })
  const { verb, detail } = wording[action]
  const { shown, toApply, replaced, applying } = preview
  const changes = shown && (shown.files.length > 0 || shown.git.some(({ outcome }) => outcome.kind !== 'left'))
  const isPartial = shown?.conflicts.some(({ path }) => !replaced.includes(path))
  return (
    <Confirm
      title={`${verb} this turn?`}
      verb={isPartial && changes ? `${verb} the rest` : verb}
      wide
      deliberate
      ready={Boolean(toApply && changes)}
      onConfirm={async () => toApply && applying(call('undo/apply', { action, turnId, ...toApply }))}
      onClose={onClose}
    >
      <p className="soft">{detail}</p>
      <PreviewPanel preview={preview} direction={action} />
    </Confirm>
  )
}
