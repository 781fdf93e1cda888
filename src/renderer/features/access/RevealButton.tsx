import { useState } from 'react'
import type { ProjectId } from '../../../shared/ids.ts'
import type { SecretFile } from '../../../shared/secrets.ts'
import { attempt } from '../../connection/problems.ts'
import { Button } from '../../ui/Button.tsx'
import { Confirm } from '../../ui/Confirm.tsx'
import { Literal } from '../../ui/Revealed.tsx'
import { reveal } from './secretFiles.ts'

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
            <Literal text={file} /> holds {namesOf(secret)}.
          </p>
          <p>
            The next time the agent reads one of its values, in any thread of this project, the value is sent to the
            model’s provider and stored in that thread’s history.
          </p>
          <p className="soft">
            Commands can use the values without this. You can hide the file again, but that does not take back what was
            sent.
          </p>
        </Confirm>
      )}
    </>
  )
}
