import * as z from 'zod'
import { NoteId, ProjectId, ThreadId } from './ids.ts'
import { method, nothing } from './method.ts'

/** A decision that the model is told of in every turn. Without a thread, it holds for the whole project. */
export const Note = z.object({ id: NoteId, projectId: ProjectId, threadId: ThreadId.nullable(), text: z.string() })
export type Note = z.infer<typeof Note>

export const NoteScope = z.enum(['thread', 'project'])
export type NoteScope = z.infer<typeof NoteScope>

const text = z.string().trim().min(1)

export const noteMethods = {
  'note/add': method({ threadId: ThreadId, scope: NoteScope, text }, nothing),
  'note/edit': method({ id: NoteId, text }, nothing),
  'note/remove': method({ id: NoteId }, nothing),
}
