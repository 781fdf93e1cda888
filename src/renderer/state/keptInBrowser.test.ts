import { expect, test } from 'vitest'
import { waitingInBrowser } from './keptInBrowser.ts'

const persisted = (state) => JSON.stringify({ state, version: 0 })

/** Like a page's storage, its entries are its own keys. */
function storageOf(entries, isFull = false) {
  const methods = {
    getItem: (key) => entries[key] ?? null,
    removeItem: (key) => delete entries[key],
    setItem(key, text) {
      if (isFull) throw new Error('The quota is exceeded.')
      entries[key] = text
    },
  }
  return Object.setPrototypeOf(entries, methods)
}

test.each([false, true])('all that earlier versions left in the browser is taken over (full: %s)', (isFull) => {
  const edit = { threadId: 't', id: 'q', text: 'Edited' }
  const own = { 'draft:t': 'Half', 'comments:t': '{}', 'commit-message:t': 'Fix', 'edited-message:u': 'Again' }
  const storage = storageOf(
    {
      ...own,
      theme: persisted({ theme: 'dark' }),
      answers: persisted({ i: 'A plan' }),
      landings: persisted({ t: { message: 'Land' } }),
      'queue-edits': persisted({ edits: [edit] }),
      'instructions-edit': persisted({ edit: null }),
      'review-notices': '{ damaged',
    },
    isFull,
  )
  const moved = { 'answer:i': 'A plan', 'landing:t': '{"message":"Land"}', 'queue-edits:t': JSON.stringify([edit]) }
  expect(Object.fromEntries(waitingInBrowser(storage))).toEqual({ ...own, ...moved })
  expect({ ...storage }).toEqual({ ...own, ...(!isFull && moved), theme: expect.any(String) })
})
