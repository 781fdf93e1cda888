import type { ProjectId } from '../../../shared/ids.ts'
import { Literal } from '../../ui/Revealed.tsx'
import { useSecretFiles, namesOf, RevealButton } from '../access/index.ts'
import { Part } from './parts/Part.tsx'

export function SecretFiles({ projectId }: { projectId: ProjectId }) {
  const files = useSecretFiles(projectId)
  return (
    <Part
      title="Secrets"
      hint={
        files?.length === 0
          ? 'None found. The values in .env files and private keys are hidden from the model.'
          : 'Commands can use the values in these files. The model gets placeholders.'
      }
    >
      <ul className="settings-entries">
        {files?.map((secret) => (
          <li key={secret.file} className="row">
            <span className="fill">
              <Literal text={secret.file} />
              <small className="settings-detail soft clip">{namesOf(secret)}</small>
            </span>
            <small className={secret.revealed ? 'warn' : 'soft'}>{secret.revealed ? 'revealed' : 'hidden'}</small>
            <RevealButton projectId={projectId} secret={secret} />
          </li>
        ))}
      </ul>
    </Part>
  )
}
