import { CornerLeftUp, Folder } from 'lucide-react'
import { useEffect, useState } from 'react'
import type { Result } from '../../../shared/methods.ts'
import { call } from '../../connection/engine.ts'
import { useAction } from '../../connection/problems.ts'
import { type FolderRequest, offerGrant, stopChoosing } from '../../state/folderChoice.ts'
import { Button } from '../../ui/Button.tsx'
import { Field } from '../../ui/Field.tsx'
import { Form } from '../../ui/Form.tsx'
import { Modal } from '../../ui/Modal.tsx'
import { Problem } from '../../ui/Problem.tsx'
import { Revealed } from '../../ui/Revealed.tsx'

type Listing = Result<'folder/list'>

/** A half-typed path names no folder, so the last listing stays until one does. Picking it says what is wrong. */
function useListing(path: string | null): Listing | undefined {
  const [listing, setListing] = useState<Listing>()
  useEffect(() => {
    let wanted = true
    call('folder/list', { path: path || null }).then(
      (next) => wanted && setListing(next),
      () => {},
    )
    return () => {
      wanted = false
    }
  }, [path])
  return listing
}

function FolderList({ listing: { parent, folders }, onEnter }: { listing: Listing; onEnter: (path: string) => void }) {
  return (
    <>
      {parent !== null && (
        <button type="button" className="row soft" onClick={() => onEnter(parent)}>
          <CornerLeftUp />
          Up one folder
        </button>
      )}
      {folders.map(({ name, path }) => (
        <button key={path} type="button" className="row" onClick={() => onEnter(path)}>
          <Folder className="soft" />
          <span className="clip">
            <Revealed text={name} />
          </span>
        </button>
      ))}
      {folders.length === 0 && <p className="soft">No folders inside.</p>}
    </>
  )
}

export function FolderPicker({ request }: { request: FolderRequest }) {
  const { create } = request
  const [path, setPath] = useState(request.start ?? '~/')
  const [name, setName] = useState('')
  const listing = useListing(path)
  const { busy, problem, run } = useAction()

  const pick = () =>
    run(async () =>
      offerGrant(
        request,
        await call('folder/pick', { path: create ? `${path.replace(/\/$/, '')}/${name}` : path, create }),
      ),
    )

  return (
    <Modal title={create ? 'Make a new folder' : 'Choose a folder'} onClose={stopChoosing}>
      <Form onSubmit={pick}>
        <Field label={create ? 'Inside' : 'Path'} mono required value={path} onChange={setPath} />
        <div key={listing?.path} className="folder-list">
          {listing && <FolderList listing={listing} onEnter={setPath} />}
        </div>
        {create && <Field label="Name" required placeholder="my-project" value={name} onChange={setName} />}
        <Problem message={problem} />
        <div className="modal-actions row">
          <Button onClick={stopChoosing}>Cancel</Button>
          <Button look="primary" type="submit" disabled={busy}>
            {create ? 'Make folder' : 'Choose'}
          </Button>
        </div>
      </Form>
    </Modal>
  )
}
