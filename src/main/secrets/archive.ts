import { appendFileSync, readFileSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import type { ProjectId } from '../../shared/ids.ts'
import { attempt } from '../system/attempt.ts'
import { keyIn, seal, unseal } from '../system/sealing.ts'

/** Where a value was seen. */
const Sighting = z.discriminatedUnion('in', [
  z.object({ in: z.literal('source'), value: z.string(), file: z.string(), name: z.string(), quote: z.string() }),
  /** Any other file. */
  z.object({ in: z.literal('copy'), value: z.string(), file: z.string() }),
  /** So it is no secret. */
  z.object({ in: z.literal('committed code'), value: z.string() }),
])
export type Sighting = z.infer<typeof Sighting>

export type SecretArchive = ReturnType<typeof openArchive>

/**
 * The values that a project's files have held, so that one stays hidden after its file is gone. They are encrypted
 * with a key that lies beside them: that keeps them out of searches and support logs, and no more.
 */
export function openArchive(folder: string) {
  let known: Buffer | undefined
  const key = (): Buffer => (known ??= keyIn(folder))

  /** Leaves out a line that a crash cut short. */
  function read(projectId: ProjectId): Sighting[] {
    const lines = attempt(() => readFileSync(path.join(folder, projectId), 'utf8').split('\n')) ?? []
    return lines.filter(Boolean).flatMap((line) => attempt(() => Sighting.array().parse(unseal(key(), line))) ?? [])
  }

  function add(projectId: ProjectId, sightings: Sighting[]): void {
    if (sightings.length === 0) return
    const line = seal(key(), sightings)
    // On a full disk they are known for as long as this process lives, and found again while their file lasts.
    attempt(() => appendFileSync(path.join(folder, projectId), `\n${line}`, { mode: 0o600 }))
  }

  return { key, read, add }
}
