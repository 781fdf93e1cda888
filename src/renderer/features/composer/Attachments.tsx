import { FileText, Image, X } from 'lucide-react'
import { useState } from 'react'
import type { Attachment } from '../../../shared/attachments.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { useCall } from '../../connection/calls.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { TextBox } from '../../ui/Form.tsx'
import { formatBytes } from '../../ui/format.ts'
import { Modal } from '../../ui/Modal.tsx'
import { Problem, Spinner } from '../../ui/Status.tsx'
import './composer.css'

interface Props {
  threadId: ThreadId
  attachment: Attachment
}

const useContent = ({ threadId, attachment: { id } }: Props) => useCall('attachment/read', { threadId, id })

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
      {waiting && <p className="soft">Reading…</p>}
      {value !== undefined && mime && <img className="attachment-picture" src={value} alt={name} />}
      {value !== undefined && !mime && (
        <TextBox className="input mono attachment-text" aria-label="Content" readOnly rows={20} value={value} />
      )}
      <Problem message={problem} />
      <div className="row">
        <small className="fill soft">
          {formatBytes(bytes)}
          {cut && '. This is its start; the model can read all of it.'}
        </small>
        <Button onClick={onClose}>Close</Button>
      </div>
    </Modal>
  )
}

function Tile({ onRemove, ...props }: Props & Pick<ListProps, 'onRemove'>) {
  const { name, mime, bytes } = props.attachment
  const [open, setOpen] = useState(false)
  return (
    <span className="attachment raised row gap-0">
      <button type="button" className="row gap-6" aria-haspopup="dialog" title={name} onClick={() => setOpen(true)}>
        {mime ? <Thumbnail {...props} /> : <FileText className="soft" />}
        <span className="clip">{name}</span> <small className="soft">{formatBytes(bytes)}</small>
      </button>
      {onRemove && <IconButton icon={X} label={`Remove ${name}`} onClick={() => onRemove(props.attachment)} />}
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
    <fieldset className="attachments scrolls row wrap gap-6" aria-label="Attachments" aria-busy={coming.length > 0}>
      {attachments.map((attachment) => (
        <Tile key={attachment.id} threadId={threadId} attachment={attachment} onRemove={onRemove} />
      ))}
      {coming.map((name, index) => (
        <span key={index} className="attachment raised attachment-coming row gap-6 soft">
          <Spinner />
          <span className="clip">{name}</span>
        </span>
      ))}
    </fieldset>
  )
}
