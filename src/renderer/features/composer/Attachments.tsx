import { FileText, Image, X } from 'lucide-react'
import { useState } from 'react'
import type { Attachment } from '../../../shared/attachments.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { useAnswer } from '../../connection/answer.ts'
import { call } from '../../connection/engine.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { Modal } from '../../ui/Modal.tsx'
import { formatBytes } from '../../ui/numbers.ts'
import { Problem } from '../../ui/Problem.tsx'
import { Spinner } from '../../ui/Spinner.tsx'
import './attachments.css'

interface Props {
  threadId: ThreadId
  attachment: Attachment
}

const useContent = ({ threadId, attachment: { id } }: Props) =>
  useAnswer(id, () => call('attachment/read', { threadId, id }))

function Thumbnail(props: Props) {
  const { value } = useContent(props)
  return value ? <img src={value} alt="" /> : <Image className="soft" />
}

function Preview({ onClose, ...props }: Props & { onClose: () => void }) {
  const { name, mime, bytes } = props.attachment
  const { value, waiting, problem } = useContent(props)
  const cut = !mime && value !== undefined && new Blob([value]).size < bytes
  return (
    <Modal title={name} wide onClose={onClose}>
      <div className="attachment-preview stack">
        {waiting && <p className="soft">Reading…</p>}
        {value !== undefined &&
          (mime ? (
            <img src={value} alt={name} />
          ) : (
            <textarea className="input mono" aria-label="Content" readOnly rows={20} value={value} />
          ))}
        <Problem message={problem} />
        <div className="row">
          <small className="fill soft">
            {formatBytes(bytes)}
            {cut && '. This is its start; the model can read all of it.'}
          </small>
          <Button onClick={onClose}>Close</Button>
        </div>
      </div>
    </Modal>
  )
}

function Tile({ onRemove, ...props }: Props & { onRemove: (() => void) | undefined }) {
  const { name, mime, bytes } = props.attachment
  const [open, setOpen] = useState(false)
  return (
    <span className="attachment row">
      <button type="button" className="row" aria-haspopup="dialog" title={name} onClick={() => setOpen(true)}>
        {mime ? <Thumbnail {...props} /> : <FileText className="soft" />}
        <span className="clip">{name}</span> <small className="soft">{formatBytes(bytes)}</small>
      </button>
      {onRemove && <IconButton icon={X} label={`Remove ${name}`} onClick={onRemove} />}
      {open && <Preview {...props} onClose={() => setOpen(false)} />}
    </span>
  )
}

interface ListProps {
  threadId: ThreadId
  attachments: Attachment[]
  /** The names of files that are still on their way. */
  coming?: string[]
  onRemove?: (attachment: Attachment) => void
}

export function Attachments({ threadId, attachments, coming = [], onRemove }: ListProps) {
  if (attachments.length + coming.length === 0) return null
  return (
    <fieldset className="attachments row wrap" aria-label="Attachments" aria-busy={coming.length > 0}>
      {attachments.map((attachment) => (
        <Tile
          key={attachment.id}
          threadId={threadId}
          attachment={attachment}
          onRemove={onRemove && (() => onRemove(attachment))}
        />
      ))}
      {coming.map((name, index) => (
        <span key={index} className="attachment attachment-coming row soft">
          <Spinner />
          <span className="clip">{name}</span>
        </span>
      ))}
    </fieldset>
  )
}
