import { useState } from 'react'
import type { ProjectId } from '../../shared/ids.ts'
import type { SecretFile } from '../../shared/secrets.ts'
import { Button } from '../ui/Button.tsx'
import { Confirm } from '../ui/Confirm.tsx'
import { attempt } from '../ui/problems.ts'
import { Literal } from '../ui/Revealed.tsx'
import { reveal } from './files.ts'

const NAMED = 8

export const namesOf = ({ names }: SecretFile): string =>
  names.slice(0, NAMED).join(', ') + (names.length > NAMED ? ` and ${names.length - NAMED} more` : '')

export function RevealButton({ projectId, secret }: { projectId: ProjectId; secret: SecretFile }) {
  const [asking, setAsking] = useState(false)
  const { file, revealed } = secret
  return (
    <>
      <Button
        look="quiet"
        aria-label={revealed ? `Hide again: ${file}` : `Reveal ${file}`}
        onClick={() => (revealed ? attempt(reveal(projectId, file, false)) : setAsking(true))}
      >
        {revealed ? 'Hide again' : 'Reveal…'}
      </Button>
      {asking && (
        <Confirm
          title="Reveal this file to the model?"
          verb="Reveal"
          onConfirm={() => reveal(projectId, file, true)}
          onClose={() => setAsking(false)}
        >
          <p>
            In every thread of this project, the model’s provider will be sent the real values from{' '}
            <Literal text={file} /> whenever the agent comes across them: {namesOf(secret)}.
          </p>
          <p className="soft">
            Commands can use them without this. You can hide the file again, but that does not take back what was sent.
          </p>
        </Confirm>
      )}
    </>
  )
}
