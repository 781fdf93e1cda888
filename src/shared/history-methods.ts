import * as z from 'zod'
import { Draft, DraftKey } from './drafts.ts'
import { ChoiceId, ItemId, ProjectId, ThreadId } from './ids.ts'
import { method, nothing } from './method.ts'
import { Thread } from './threads.ts'
import { ArchivePreview, DeletionPreview } from './worktrees.ts'

const query = z.string().trim().min(1).max(200)

export const Hit = z.object({
  thread: Thread,
  /** Null when the title matched. */
  item: z.object({ id: ItemId, position: z.int() }).nullable(),
  /** The text around the match. */
  excerpt: z.object({ before: z.string(), match: z.string(), after: z.string() }),
})
export type Hit = z.infer<typeof Hit>

/** Keeping threads in order, and finding things in them. */
export const historyMethods = {
  'thread/read': method({ threadId: ThreadId }, Thread),
  /** Changes what is given. */
  'thread/update': method(
    {
      threadId: ThreadId,
      title: z.string().trim().min(1).max(200).optional(),
      pinned: z.boolean().optional(),
      unread: z.boolean().optional(),
      planning: z.boolean().optional(),
    },
    nothing,
  ),
  'thread/previewArchive': method({ threadId: ThreadId }, ArchivePreview),
  /** Stops it and its children, saves the work in their worktrees, and removes those. An archived thread can be read. */
  'thread/archive': method({ threadId: ThreadId }, nothing),
  'thread/unarchive': method({ threadId: ThreadId }, nothing),
  /** A page of a project's archived threads, newest first. */
  'thread/listArchived': method({ projectId: ProjectId, after: ThreadId.nullable() }, z.array(Thread)),
  'thread/previewDelete': method({ threadId: ThreadId }, DeletionPreview),
  /** Archives it, then erases its history and its children's. A branch with work that has not come home stays. */
  'thread/delete': method({ threadId: ThreadId }, nothing),

  /** Titles, then the latest items that hold every word, in all projects. A word under three characters needs a longer one beside it. */
  'history/search': method({ query }, z.array(Hit)),
  /** The positions of a thread's items that hold this text in any case, oldest first: the latest 1,000. */
  'thread/find': method({ threadId: ThreadId, query }, z.array(z.int())),

  /** All that the user has typed and not yet used. */
  'draft/list': method({}, z.array(Draft)),
  /** Null removes it. One whose thread, turn, item or note is gone is dropped. */
  'draft/save': method({ key: DraftKey, text: z.string().nullable() }, nothing),

  /** Why the user should think twice before relinking to this folder, if there is a reason. */
  'project/previewRelink': method({ projectId: ProjectId, choiceId: ChoiceId }, z.string().nullable()),
  /** Points a project at its folder's new place. Its threads, grants and rules stay. */
  'project/relink': method({ projectId: ProjectId, choiceId: ChoiceId }, nothing),
}
