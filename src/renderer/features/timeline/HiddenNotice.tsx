import { EyeOff } from 'lucide-react'
import type { ProjectId, ThreadId } from '../../../shared/ids.ts'
import { useApp } from '../../state/appState.ts'
import { Literal } from '../../ui/Revealed.tsx'
import { useSecretFiles, RevealButton } from '../access/index.ts'
import { Step } from './Step.tsx'

function Action({ projectId, file }: { projectId: ProjectId; file: string }) {
  const secret = useSecretFiles(projectId)?.find((each) => each.file === file)
  return (
    secret && (
      <>
        {secret.revealed && <small className="warn">revealed</small>}
        <RevealButton projectId={projectId} secret={secret} />
      </>
    )
  )
}

/** Says that the model got placeholders for a file's values. */
export function HiddenNotice({ threadId, file }: { threadId: ThreadId; file: string }) {
  const projectId = useApp(({ threads }) => threads.find(({ id }) => id === threadId)?.projectId)
  return (
    <Step
      label="Hidden values"
      icon={<EyeOff className="soft" />}
      summary={
        <span className="soft clip">
          The model got placeholders for secret values from <Literal text={file} />
        </span>
      }
      action={projectId && <Action projectId={projectId} file={file} />}
    />
  )
}
