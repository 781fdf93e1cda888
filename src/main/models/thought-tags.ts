import type { TextPart } from './model.ts'

const TAGS = ['think', 'thinking', 'thought', 'reasoning']
const OPENING = new RegExp(`^\\s*<(${TAGS.join('|')})>`)
/** A chat template may have written the opening tag itself. */
const LONE_CLOSING = /^<\/think>$/m

export const opensWithThought = (text: string): boolean => OPENING.test(text)

/** Parts the reasoning that a server left at the start of a message from the message. */
export function splitThought(text: string): { thought: string; rest: string } | null {
  const [opening, tag] = OPENING.exec(text) ?? []
  const closing = `</${tag ?? 'think'}>`
  const at = opening ? text.indexOf(closing) : text.search(LONE_CLOSING)
  const thought = text.slice(opening?.length, at < 0 ? undefined : at).trim()
  const quoted = thought.includes('<think>') || thought.split('```').length % 2 === 0
  if (!opening && (at < 0 || quoted)) return null
  return { thought, rest: at < 0 ? '' : text.slice(at + closing.length).trimStart() }
}

/** Does the same for one message's deltas. It holds back what could be the start of a tag. */
export class ThoughtStream {
  #held = ''
  #state: 'start' | 'after' | 'plain' | { closing: string } = 'start';

  *add(more: string): Generator<[TextPart, string]> {
    let text = this.#held + more
    this.#held = ''
    if (this.#state === 'start') {
      const [opening, tag] = OPENING.exec(text) ?? []
      if (!opening && TAGS.some((each) => `<${each}>`.startsWith(text.trimStart()))) return void (this.#held = text)
      this.#state = opening ? { closing: `</${tag}>` } : 'plain'
      text = text.slice(opening?.length)
    }
    if (typeof this.#state === 'object') {
      const { closing } = this.#state
      const end = text.indexOf(closing)
      const last = text.lastIndexOf('<')
      const sure = end >= 0 ? end : last >= 0 && closing.startsWith(text.slice(last)) ? last : text.length
      if (sure > 0) yield ['reasoning', text.slice(0, sure)]
      if (end < 0) return void (this.#held = text.slice(sure))
      this.#state = 'after'
      text = text.slice(end + closing.length)
    }
    if (this.#state === 'after') text = text.trimStart()
    if (!text) return
    this.#state = 'plain'
    yield ['message', text]
  }
}
