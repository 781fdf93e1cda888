import { useEffect, useState } from 'react'
import { create } from 'zustand'
import type { ProjectId } from '../../../shared/ids.ts'
import type { SecretFile } from '../../../shared/secrets.ts'
import { showFailure, call } from '../../connection/calls.ts'
import { Button } from '../../ui/Button.tsx'
import { Literal } from '../../ui/Literal.tsx'
import { Confirm } from '../../ui/Modal.tsx'

/** Shared, so that every notice and the settings agree at once. */
const useListings = create<Partial<Record<ProjectId, SecretFile[]>>>(() => ({}))

async function load(projectId: ProjectId): Promise<void> {
  useListings.setState({ [projectId]: await call('secret/files', { projectId }) })
}

/** Undefined until the engine has answered. */
export function useSecretFiles(projectId: ProjectId): SecretFile[] | undefined {
  useEffect(() => showFailure(load(projectId)), [projectId])
  return useListings((listings) => listings[projectId])
}

async function reveal(projectId: ProjectId, file: string, revealed: boolean): Promise<void> {
  await call('secret/reveal', { projectId, file, revealed })
  await load(projectId)
}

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
        onClick={() => (revealed ? showFailure(reveal(projectId, file, false)) : setAsking(true))}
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
