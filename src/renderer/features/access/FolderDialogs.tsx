import { CornerLeftUp, Eye, Folder, Globe, type LucideIcon, Pencil, ShieldOff } from 'lucide-react'
import { type ComponentProps, useState } from 'react'
import { type Access, Mode, narrowed } from '../../../shared/access.ts'
import type { FolderChoice } from '../../../shared/setup.ts'
import type { Project } from '../../../shared/threads.ts'
import { call, useAction, useCall } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { type FolderRequest, offerGrant, stopChoosing, useChoosing } from '../../state/dialogs.ts'
import { enterThread } from '../../state/threads.ts'
import { Button } from '../../ui/Button.tsx'
import { Choices, Field, Form } from '../../ui/Form.tsx'
import { Literal, Revealed } from '../../ui/Literal.tsx'
import { Actions, Confirm, Modal } from '../../ui/Modal.tsx'
import { Problem } from '../../ui/Status.tsx'
import { limitWording, modeWording } from './wording.ts'
import './access.css'

function FolderList({ path, onEnter }: { path: string; onEnter: (path: string) => void }) {
  // A half-typed path names no folder, so the last listing stays until one does. Picking it says what is wrong.
  const { known: listing } = useCall('folder/list', { path: path || null })
  const parent = listing?.parent
  return (
    <div key={listing?.path} className="folder-list scrolls box">
      {parent && (
        <button type="button" className="row hoverable soft" onClick={() => onEnter(parent)}>
          <CornerLeftUp />
          Up one folder
        </button>
      )}
      {listing?.folders.map((folder) => (
        <button key={folder.path} type="button" className="row hoverable" onClick={() => onEnter(folder.path)}>
          <Folder className="soft" />
          <span className="clip">
            <Revealed text={folder.name} />
          </span>
        </button>
      ))}
      {listing?.folders.length === 0 && <p className="soft">No folders inside.</p>}
    </div>
  )
}

function FolderPicker({ request }: { request: FolderRequest }) {
  const { create } = request
  const [path, setPath] = useState(request.start ?? '~/')
  const [name, setName] = useState('')
  const { busy, problem, run } = useAction()
  const whole = create ? `${path.replace(/\/$/, '')}/${name}` : path
  const pick = async () => offerGrant(request, await call('folder/pick', { path: whole, create }))

  return (
    <Modal title={create ? 'Make a new folder' : 'Choose a folder'} onClose={stopChoosing}>
      <Form onSubmit={() => run(pick)}>
        <Field label={create ? 'Inside' : 'Path'} mono required value={path} onChange={setPath} />
        <FolderList path={path} onEnter={setPath} />
        {create && <Field label="Name" required placeholder="my-project" value={name} onChange={setName} />}
        <Actions problem={problem}>
          <Button onClick={stopChoosing}>Cancel</Button>
          <Button look="primary" type="submit" disabled={busy}>
            {create ? 'Make folder' : 'Choose'}
          </Button>
        </Actions>
      </Form>
    </Modal>
  )
}

type Allowance = [icon: LucideIcon, name: string, text: string, tone?: 'warn' | 'bad']

/** What the agent will be able to do with a project opened in this mode. */
function allowancesOf(mode: Mode, sandboxed: boolean): Allowance[] {
  if (mode === 'full-access') {
    return [
      [Eye, 'Reads', 'Every file that you can, your keys and passwords included.', 'bad'],
      [Pencil, 'Writes', 'Every file that you can.', 'bad'],
      [Globe, 'Network', 'Any host, without asking.', 'bad'],
    ]
  }
  const writes = mode !== 'read-only'
  if (!sandboxed) {
    const asks =
      'The sandbox is off, so each one asks first. One that you allow can reach all your files and the network.'
    return [
      [Pencil, 'Edits', writes ? 'Only in this folder.' : 'None.'],
      [ShieldOff, 'Commands', asks, 'warn'],
    ]
  }
  const written = writes ? 'This folder, its own temporary folder and Warrant’s tool caches.' : 'None of your files.'
  return [
    [Eye, 'Reads', 'This folder, the system’s folders and the toolchains on your PATH.'],
    [Pencil, 'Writes', written],
    [Globe, 'Network', 'None without asking you, host by host.'],
  ]
}

interface Props extends Pick<ComponentProps<typeof Confirm>, 'title' | 'verb' | 'ready' | 'children'> {
  choice: FolderChoice
  onGrant: (useRepositoryRoot: boolean) => Promise<void>
}

function GrantDialog({ choice: { path, repositoryRoot: root, warning }, onGrant, children, ...props }: Props) {
  const [useRoot, setUseRoot] = useState(false)
  return (
    <Confirm
      {...props}
      aside="You can revoke this in Settings."
      onConfirm={() => onGrant(useRoot)}
      onClose={stopChoosing}
    >
      {root === null ? (
        <p className="well">
          <Literal text={path} />
        </p>
      ) : (
        <Choices
          legend="This folder is inside a repository"
          value={useRoot}
          onChange={setUseRoot}
          options={[
            { value: false, label: 'Only this folder', detail: <Literal text={path} /> },
            { value: true, label: 'The whole repository, so that git works', detail: <Literal text={root} /> },
          ]}
        />
      )}
      {warning && <p className="well tinted warn prose">{warning}</p>}
      {children}
    </Confirm>
  )
}

const modes = Mode.options.map((value) => ({ value, ...modeWording[value] }))

function OpenProjectDialog({ choice }: { choice: FolderChoice }) {
  const limit = useApp(({ setup }) => setup.modeLimit)
  const [chosen, setMode] = useState<Mode>('auto')
  const mode = narrowed(chosen, limit)
  const allowed = modes.filter(({ value }) => narrowed(value, limit) === value)
  const sandboxed = useApp(({ setup }) => setup.sandbox.state === 'on')
  const open = (useRepositoryRoot: boolean) =>
    call('project/open', { choiceId: choice.id, useRepositoryRoot, mode }).then(enterThread)
  return (
    <GrantDialog title="Grant this folder?" verb="Grant and open" choice={choice} onGrant={open}>
      <div className="grant-modes">
        <Choices legend="Mode" value={mode} onChange={setMode} options={allowed} />
      </div>
      {limit && <small className="block soft">{limitWording(limit)}</small>}
      <ul className="allowance well">
        {allowancesOf(mode, sandboxed).map(([Icon, name, text, tone]) => (
          <li key={name} className={tone}>
            <Icon className={tone ?? 'soft'} />
            <b>{name}</b>
            <span>{text}</span>
          </li>
        ))}
      </ul>
    </GrantDialog>
  )
}

function AddFolderDialog({ choice, project }: { choice: FolderChoice; project: Project }) {
  const [access, setAccess] = useState<Access>('read')
  const add = (useRepositoryRoot: boolean) =>
    call('grant/add', { projectId: project.id, choiceId: choice.id, useRepositoryRoot, access })
  return (
    <GrantDialog title={`Add this folder to ${project.name}?`} verb="Grant" choice={choice} onGrant={add}>
      <Choices
        legend="Every thread of the project may"
        across
        value={access}
        onChange={setAccess}
        options={[
          { value: 'read', label: 'Read only', detail: 'See everything inside it.' },
          { value: 'write', label: 'Read and write', detail: 'Also change and delete it.' },
        ]}
      />
    </GrantDialog>
  )
}

function RelinkDialog({ choice, project }: { choice: FolderChoice; project: Project }) {
  const params = { projectId: project.id, choiceId: choice.id }
  const { value: warning, problem, waiting } = useCall('project/previewRelink', params)
  // The project keeps its shape, so the repository around the folder is not offered.
  const folder = { ...choice, repositoryRoot: null }
  return (
    <GrantDialog
      title={`Is ${project.name} here now?`}
      verb={warning ? 'Relink anyway' : 'Relink'}
      choice={folder}
      ready={!waiting && problem === null}
      onGrant={() => call('project/relink', params)}
    >
      {warning && <p className="well tinted warn prose">{warning}</p>}
      <p className="soft">
        This folder gets the access that <Literal text={project.path} /> had. The project’s threads, rules and checks
        stay.
      </p>
      <Problem message={problem} />
    </GrantDialog>
  )
}

export function FolderDialogs() {
  const choosing = useChoosing()
  if (!choosing) return null
  const { request, choice } = choosing
  if (!choice) return <FolderPicker request={request} />
  if (request.relink) return <RelinkDialog choice={choice} project={request.relink} />
  if (request.addTo) return <AddFolderDialog choice={choice} project={request.addTo} />
  return <OpenProjectDialog choice={choice} />
}
