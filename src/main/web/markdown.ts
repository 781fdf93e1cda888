import { tables } from '@joplin/turndown-plugin-gfm'
import { createDocument, type PageDocument, type PageElement } from '@mixmark-io/domino'
import TurndownService from 'turndown'
import { articleIn } from './article.ts'

const UNSEEN =
  'script, style, template, svg, iframe, button, select, nav, [role=navigation], [hidden]:not([hidden=until-found]):not([role=tabpanel])'
/** An article with less of the page's text than this is more likely one section of a reference. */
const LEAST_SHARE = 0.5

const all = (root: PageElement, selector: string) => Array.from(root.querySelectorAll(selector))
const lengthOf = (text: string | null | undefined): number => (text ?? '').replace(/\s+/g, '').length

/** Addresses become absolute, so that the model can fetch them. Those that hold data or code are dropped. */
function resolveAddresses(document: PageDocument, url: string): void {
  const base = URL.parse(document.querySelector('base[href]')?.getAttribute('href') ?? '', url)?.href ?? url
  for (const [selector, attribute] of [
    ['a[href]', 'href'],
    ['img[src]', 'src'],
  ] as const) {
    for (const element of all(document, selector)) {
      const given = element.getAttribute(attribute) ?? ''
      const address = given.startsWith('#') ? null : URL.parse(given, base)
      if (address && /^https?:$/.test(address.protocol)) element.setAttribute(attribute, address.href)
      else element.removeAttribute(attribute)
      element.removeAttribute('title')
    }
  }
}

/** What the page's author marked as its content, else what Readability takes for it, else all of it. */
function contentOf(document: PageDocument): string {
  const main = document.querySelector('main, [role=main]')
  if (main && lengthOf(main.textContent) > 0) return main.innerHTML
  const whole = document.body?.innerHTML ?? ''
  const length = lengthOf(document.body?.textContent)
  const article = articleIn(whole)
  return article?.content && lengthOf(article.textContent) >= length * LEAST_SHARE ? article.content : whole
}

const converter = new TurndownService({ headingStyle: 'atx', bulletListMarker: '-' }).use(tables).addRule('code', {
  // Its own rule needs a <code> inside, which many documentation tools leave out.
  filter: 'pre',
  replacement(_content, pre) {
    for (const lineBreak of all(pre, 'br')) lineBreak.textContent = '\n'
    const code = pre.textContent.replace(/\n$/, '')
    const [, language = ''] = /language-([\w+#-]+)/.exec(`${pre.className} ${pre.firstChild?.className}`) ?? []
    const fence = '`'.repeat((code.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3))
    return `\n\n${fence}${language}\n${code}\n${fence}\n\n`
  },
})
// The reader is a model, to which snake\_case is another name.
converter.escape = (text) => text

export function markdownOf(html: string, url: string): { title: string; text: string } {
  const document = createDocument(html, true)
  const { title } = document
  for (const element of all(document, UNSEEN)) element.remove()
  resolveAddresses(document, url)
  return { title, text: converter.turndown(contentOf(document)) }
}
