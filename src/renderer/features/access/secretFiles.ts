import { useEffect } from 'react'
import { create } from 'zustand'
import type { ProjectId } from '../../../shared/ids.ts'
import type { SecretFile } from '../../../shared/secrets.ts'
import { call } from '../../connection/engine.ts'
import { attempt } from '../../connection/problems.ts'

/** Shared, so that every notice and the settings agree at once. */
const useListings = create<Partial<Record<ProjectId, SecretFile[]>>>(() => ({}))

async function load(projectId: ProjectId): Promise<void> {
  useListings.setState({ [projectId]: await call('secret/files', { projectId }) })
}

/** Undefined until the engine has answered. */
export function useSecretFiles(projectId: ProjectId): SecretFile[] | undefined {
  useEffect(() => attempt(load(projectId)), [projectId])
  return useListings((listings) => listings[projectId])
}

export async function reveal(projectId: ProjectId, file: string, revealed: boolean): Promise<void> {
  await call('secret/reveal', { projectId, file, revealed })
  await load(projectId)
}
