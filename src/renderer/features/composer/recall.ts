import type { KeyboardEvent } from 'react'
import type { ThreadId } from '../../../shared/ids.ts'
import { showFailure, call } from '../../connection/calls.ts'
import { changeDraft, draftOf } from './drafts.ts'

/** Steps through a thread's earlier messages. They are fetched as needed: the timeline holds only its latest items. */
export class Recall {
  readonly #threadId: ThreadId
  /** Newest first, each once. */
  #messages: string[] = []
  /** Null once the first item has been seen. */
  #before: number | null = null
  #fetching = false

  constructor(threadId: ThreadId) {
    this.#threadId = threadId
  }

  /** Up recalls from the start of the text, or from the end of a message just recalled. Down comes back. */
  onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>): void {
    const { value, selectionStart, selectionEnd } = event.currentTarget
    if (event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return
    const at = this.#messages.indexOf(value)
    const recalled = at >= 0 && selectionStart === value.length
    if (event.key === 'ArrowUp' && (recalled || selectionEnd === 0)) {
      event.preventDefault()
      showFailure(this.#older(at))
    } else if (event.key === 'ArrowDown' && (recalled || value === '')) {
      event.preventDefault()
      const newer = this.#messages[at - 1]
      changeDraft(this.#threadId, newer ? { text: newer } : { text: draftOf(this.#threadId).aside, aside: '' })
    }
  }

  async #older(at: number): Promise<void> {
    const { text, aside } = draftOf(this.#threadId)
    const own = at < 0 && text.trim() !== ''
    // There is room to set one text aside, and neither may be lost.
    if (this.#fetching || (own && aside !== '')) return
    if (at < 0) [this.#messages, this.#before] = [[], Number.MAX_SAFE_INTEGER]
    this.#fetching = true
    const older = await this.#message(at + 1).finally(() => (this.#fetching = false))
    if (older && draftOf(this.#threadId).text === text) {
      changeDraft(this.#threadId, { text: older, aside: own ? text : aside })
    }
  }

  async #message(index: number): Promise<string | undefined> {
    while (index >= this.#messages.length && this.#before !== null) {
      const { items, hasEarlier } = await call('thread/items', { threadId: this.#threadId, before: this.#before })
      const sent = items.flatMap(({ body }) => (body.type === 'user_message' && body.text ? [body.text] : []))
      this.#messages = [...new Set([...this.#messages, ...sent.toReversed()])]
      this.#before = (hasEarlier ? items[0]?.position : null) ?? null
    }
    return this.#messages[index]
  }
}
