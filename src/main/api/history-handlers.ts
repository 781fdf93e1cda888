import { Refusal } from '../../shared/errors.ts'
import type { Hit } from '../../shared/history-methods.ts'
import { ThreadId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import type { Handlers } from '../../shared/methods.ts'
import { plainText } from '../sandbox/output.ts'
import { exportThread } from '../threads/export.ts'
import type { Engine } from './engine.ts'

const MOST_FOUND = 1000
const AROUND = 80
const MOST_TITLES = 20

function excerptOf(raw: string, words: string[]): Hit['excerpt'] {
  const text = plainText(raw).replace(/\s+/g, ' ')
  const patterns = [words.join(' '), ...words].map(
    (word) => new RegExp(word.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'), 'iu'),
  )
  const found = patterns.map((pattern) => pattern.exec(text)).find((match) => match !== null)
  const [at, match] = [found?.index ?? 0, found?.[0] ?? '']
  const end = at + match.length
  return {
    before: `${at > AROUND / 2 ? '…' : ''}${text.slice(Math.max(0, at - AROUND / 2), at)}`.toWellFormed(),
    match,
    after: text.slice(end, end + 2 * AROUND).toWellFormed(),
  }
}

/** Keeping threads in order, searching and exporting them, drafts and notes. */
export function historyHandlers({ store, threads, archive, secrets, verdicts, changes }: Engine) {
  return {
    'thread/read': ({ threadId }) => store.threads.get(threadId),
    async 'thread/update'({ threadId, planning, title: typed, ...flags }) {
      if (planning !== undefined) await threads.enforcement.setMode(threadId, { planning })
      const title = typed && secrets.of(threadId).hide(typed).toWellFormed().replace(/\s+/g, ' ')
      store.threads.update(threadId, { title, ...flags })
    },
    'thread/previewArchive': ({ threadId }) => archive.preview(threadId),
    'thread/previewDelete': ({ threadId }) => archive.previewDeletion(threadId),
    'thread/archive': ({ threadId }) => archive.putAway(threadId),
    'thread/unarchive': ({ threadId }) => archive.restore(threadId),
    'thread/listArchived': ({ projectId, after }) =>
      store.threads.page(projectId, after ? store.threads.get(after) : undefined, true),
    'thread/delete': ({ threadId }) => archive.delete(threadId),

    'history/search'({ query }) {
      if (query.includes('\0')) throw new Refusal('A search cannot hold a NUL character.')
      const words = query.toWellFormed().split(/\s+/)
      const titled = store.search.titles(words, MOST_TITLES).map(store.threads.get)
      const items = store.search.items(words, limits.searchHits).map(({ threadId, text, ...item }) => {
        return { thread: store.threads.get(threadId), item, excerpt: excerptOf(text, words) }
      })
      return [...titled.map((thread) => ({ thread, item: null, excerpt: excerptOf(thread.title, words) })), ...items]
    },
    'thread/find': ({ threadId, query }) => store.search.positionsIn(threadId, query, MOST_FOUND),
    async 'thread/export'(params) {
      await verdicts.refresh(store.threads.get(params.threadId))
      return exportThread(store, secrets.of(params.threadId), changes, params)
    },

    'draft/list': () => store.drafts.all(),
    'draft/save'({ key, text }) {
      // Only a message is sure to be meant for the model. A form's answer must come back as it was typed.
      const id = ThreadId.safeParse(/^draft:(.*)/.exec(key)?.[1]).data
      const thread = id && store.threads.find(id)
      store.drafts.save(key, thread && text ? secrets.of(thread.id).hide(text) : text)
    },

    'note/add': ({ threadId, scope, text }) =>
      store.notes.add(store.threads.get(threadId), { scope, text: secrets.of(threadId).hide(text) }),
    'note/edit'({ id, text }) {
      const note = store.notes.get(id)
      store.notes.save({ ...note, text: secrets.hide(note.projectId, text) })
    },
    'note/remove': ({ id }) => store.notes.remove(id),
  } satisfies Partial<Handlers>
}
