import { type ReactNode, useState } from 'react'
import { type Access, Mode } from '../../../shared/access.ts'
import type { FolderChoice } from '../../../shared/setup.ts'
import type { Project } from '../../../shared/threads.ts'
import { useAnswer } from '../../connection/answer.ts'
import { call } from '../../connection/engine.ts'
import { useAction } from '../../connection/problems.ts'
import { stopChoosing } from '../../state/folderChoice.ts'
import { enterThread } from '../../state/threadActions.ts'
import { Button } from '../../ui/Button.tsx'
import { Choices } from '../../ui/Choices.tsx'
import { Form } from '../../ui/Form.tsx'
import { Modal } from '../../ui/Modal.tsx'
import { Problem } from '../../ui/Problem.tsx'
import { Literal } from '../../ui/Revealed.tsx'
import { GrantSummary } from './GrantSummary.tsx'
import { modeWording } from './wording.ts'

interface Props {
  title: string
  confirm: string
  choice: FolderChoice
  ready?: boolean
  onGrant: (useRepositoryRoot: boolean) => Promise<void>
  children: ReactNode
}

function GrantDialog({ title, confirm, choice, ready = true, onGrant, children }: Props) {
  const [useRoot, setUseRoot] = useState(false)
  const { busy, problem, run } = useAction()
  return (
    <Modal title={title} onClose={stopChoosing}>
      <Form onSubmit={() => run(() => onGrant(useRoot).then(stopChoosing))}>
        {choice.repositoryRoot === null ? (
          <p className="grant-path">
            <Literal text={choice.path} />
          </p>
        ) : (
          <Choices
            legend="This folder is inside a repository"
            value={useRoot}
            onChange={setUseRoot}
            options={[
              { value: false, label: 'Only this folder', detail: <Literal text={choice.path} /> },
              {
                value: true,
                label: 'The whole repository, so that git works',
                detail: <Literal text={choice.repositoryRoot} />,
              },
            ]}
          />
        )}
        {choice.warning && <p className="grant-warning warn prose">{choice.warning}</p>}
        {children}
        <Problem message={problem} />
        <div className="modal-actions row">
          <small className="fill soft">You can revoke this in Settings.</small>
          <Button onClick={stopChoosing}>Cancel</Button>
          <Button look="primary" type="submit" disabled={busy || !ready}>
            {confirm}
          </Button>
        </div>
      </Form>
    </Modal>
  )
}

export function OpenProjectDialog({ choice }: { choice: FolderChoice }) {
  const [mode, setMode] = useState<Mode>('auto')
  const open = (useRepositoryRoot: boolean) =>
    call('project/open', { choiceId: choice.id, useRepositoryRoot, mode }).then(enterThread)
  return (
    <GrantDialog title="Grant this folder?" confirm="Grant and open" choice={choice} onGrant={open}>
      <div className="grant-modes">
        <Choices
          legend="Mode"
          value={mode}
          onChange={setMode}
          options={Mode.options.map((value) => ({ value, ...modeWording[value] }))}
        />
      </div>
      <GrantSummary mode={mode} />
    </GrantDialog>
  )
}

export function AddFolderDialog({ choice, project }: { choice: FolderChoice; project: Project }) {
  const [access, setAccess] = useState<Access>('read')
  const add = (useRepositoryRoot: boolean) =>
    call('grant/add', { projectId: project.id, choiceId: choice.id, useRepositoryRoot, access })
  return (
    <GrantDialog title={`Add this folder to ${project.name}?`} confirm="Grant" choice={choice} onGrant={add}>
      <Choices<Access>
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

export function RelinkDialog({ choice, project }: { choice: FolderChoice; project: Project }) {
  const params = { projectId: project.id, choiceId: choice.id }
  const { value: warning, problem, waiting } = useAnswer(choice.id, () => call('project/previewRelink', params))
  // The project keeps its shape, so the repository around the folder is not offered.
  const folder = { ...choice, repositoryRoot: null }
  return (
    <GrantDialog
      title={`Is ${project.name} here now?`}
      confirm={warning ? 'Relink anyway' : 'Relink'}
      choice={folder}
      ready={!waiting && problem === null}
      onGrant={() => call('project/relink', params)}
    >
      {warning && <p className="grant-warning warn prose">{warning}</p>}
      <p className="soft">
        This folder gets the access that <Literal text={project.path} /> had. The project’s threads, rules and checks
        stay.
      </p>
      <Problem message={problem} />
    </GrantDialog>
  )
}
