import * as z from 'zod'

export const FileChange = z.object({
  /** Relative to the thread's folder when inside it, else absolute. */
  path: z.string(),
  kind: z.enum(['add', 'update', 'delete']),
  movedTo: z.string().nullable(),
  added: z.int(),
  removed: z.int(),
  /** Unified hunks from the first `@@ -a,b +c,d @@` on, with LF endings. Empty for a binary file or a plain move. */
  diff: z.string(),
  /** True when `diff` shows only the start of the change. */
  cut: z.boolean(),
})
export type FileChange = z.infer<typeof FileChange>
