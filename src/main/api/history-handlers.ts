import { ThreadId } from '../../shared/ids.ts'
import type { Handlers } from '../../shared/methods.ts'
import { setMode } from '../threads/modes.ts'
import { searchHistory } from '../threads/search.ts'
import type { Engine } from './engine.ts'
import { relink, relinkWarning } from './relink.ts'

const MOST_FOUND = 1000

/** The part of the table for keeping threads in order, searching them, and notes. */
export function historyHandlers(engine: Engine) {
  const { store, feed, threads, archive, folders, secrets } = engine
  return {
    'thread/read': ({ threadId }) => store.threads.get(threadId),
    async 'thread/update'({ threadId, planning, title, pinned, unread }) {
      if (planning !== undefined) await setMode(engine, threads.runtimes, threadId, { planning })
      feed.updateThread(threadId, {
        ...(title !== undefined && { title: secrets.of(threadId).hide(title).toWellFormed().replace(/\s+/g, ' ') }),
        ...(pinned !== undefined && { pinned }),
        ...(unread !== undefined && { unread }),
      })
    },
    'thread/previewArchive': ({ threadId }) => archive.preview(threadId),
    'thread/previewDelete': ({ threadId }) => archive.previewDeletion(threadId),
    'thread/archive': ({ threadId }) => archive.putAway(threadId),
    'thread/unarchive': ({ threadId }) => archive.restore(threadId),
    'thread/listArchived': ({ projectId, after }) =>
      store.threads.page(projectId, after ? store.threads.get(after) : undefined, true),
    'thread/delete': ({ threadId }) => archive.delete(threadId),

    'history/search': ({ query }) => searchHistory(store, query),
    'thread/find': ({ threadId, query }) => store.search.positionsIn(threadId, query, MOST_FOUND),
    'project/previewRelink': ({ projectId, choiceId }) =>
      relinkWarning(engine, store.projects.get(projectId), folders.pathOf({ choiceId, useRepositoryRoot: false })),
    'project/relink': ({ projectId, choiceId }) =>
      relink(engine, store.projects.get(projectId), folders.pathOf({ choiceId, useRepositoryRoot: false })),

    'storage/preview': ({ action }) => engine.storage.preview(action),

    'draft/list': () => store.drafts.all(),
    'draft/save'({ key, text }) {
      // Only a message is sure to be meant for the model. A form's answer must come back as it was typed.
      const id = ThreadId.safeParse(/^draft:(.*)/.exec(key)?.[1]).data
      const thread = id && store.threads.find(id)
      store.drafts.save(key, thread && text ? secrets.of(thread.id).hide(text) : text)
    },

    'note/add': ({ threadId, scope, text }) =>
      engine.notes.add(store.threads.get(threadId), { scope, text: secrets.of(threadId).hide(text) }),
    'note/edit'({ id, text }) {
      const note = store.notes.get(id)
      engine.notes.save({ ...note, text: secrets.hide(note.projectId, text) })
    },
    'note/remove': ({ id }) => engine.notes.remove(id),
  } satisfies Partial<Handlers>
}
