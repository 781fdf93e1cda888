import { createDocument, impl, type PageElement } from '@mixmark-io/domino'
import { Readability } from '@mozilla/readability'

/** Readability edits a page as it walks it. Domino's own lists go stale then, and cannot be iterated. */
const PLAIN_LISTS = {
  children: {
    get(this: PageElement) {
      return Array.from(this.childNodes).filter((node) => node instanceof impl.Element)
    },
  },
  getElementsByTagName: {
    value(this: PageElement, name: string) {
      return Array.from(impl.Element.prototype.getElementsByTagName.call(this, name))
    },
  },
}
Object.defineProperties(impl.HTMLElement.prototype, PLAIN_LISTS)

/** What Readability takes for the article in a page's body. */
export function articleIn(body: string) {
  // Domino throws when it is asked for a base. The addresses are absolute already.
  const document = Object.defineProperties(createDocument(body, true), { ...PLAIN_LISTS, baseURI: { value: null } })
  return new Readability(document, { keepClasses: true }).parse()
}
