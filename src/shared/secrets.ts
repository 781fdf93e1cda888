import * as z from 'zod'
import { ProjectId } from './ids.ts'
import { method, nothing, path } from './method.ts'

/** `file` is relative to the project where it lies inside. `names` are of the values, which never reach the window. */
export const SecretFile = z.object({ file: z.string(), names: z.array(z.string()), revealed: z.boolean() })
export type SecretFile = z.infer<typeof SecretFile>

export const secretMethods = {
  /** The files that hold secret values, or once did. */
  'secret/files': method({ projectId: ProjectId }, z.array(SecretFile)),
  /** Whether the model gets the file's values as they are, in all the project's threads. */
  'secret/reveal': method({ projectId: ProjectId, file: path, revealed: z.boolean() }, nothing),
}
