import * as z from 'zod'

const Kind = z.enum([
  // Of a thread.
  'draft',
  'draft-extras',
  'queue-edits',
  'comments',
  'notices',
  'commit-message',
  'landing',
  'thread-note',
  'project-note',
  // Of a turn, of a question's item, of a note, and of the app.
  'edited-message',
  'answer',
  'denial',
  'form',
  'note',
  'instructions',
])
export type DraftKind = z.infer<typeof Kind>

/** Names something that the user has typed: its kind, then the id of what it belongs to, or else `app`. */
export const DraftKey = z.templateLiteral([Kind, ':', z.string().regex(/^[\w-]{1,64}$/)])
export type DraftKey = z.infer<typeof DraftKey>

export const Draft = z.object({ key: DraftKey, text: z.string() })
export type Draft = z.infer<typeof Draft>
