import * as z from 'zod'
import { ChangedFile } from './review.ts'

export const CommitFile = ChangedFile.extend({
  /** The thread changed it. */
  own: z.boolean(),
  /** Why it goes into a commit only if the user picks it, though the thread changed it. */
  heldBack: z.enum(['ignored', 'untracked', 'secret', 'large']).nullable(),
})
export type CommitFile = z.infer<typeof CommitFile>

export const HELD_BACK = {
  ignored: 'was ignored',
  untracked: 'was untracked before this thread',
  secret: 'holds a secret',
  large: 'is too large to search for secrets',
} satisfies Record<NonNullable<CommitFile['heldBack']>, string>

export const CommitDraft = z.object({
  branch: z.string().nullable(),
  message: z.string(),
  files: z.array(CommitFile),
  /** The hooks, and the settings that name a program, which a commit would run. */
  programs: z.array(z.string()),
  /** Where those run. With `no-sandbox` the user has to agree first. */
  runs: z.enum(['sandboxed', 'full-access', 'no-sandbox']),
})
export type CommitDraft = z.infer<typeof CommitDraft>
