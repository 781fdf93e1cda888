// These packages have no types of their own, or need the browser's, which the engine is compiled without.

declare module '@mixmark-io/domino' {
  export interface PageElement {
    readonly nodeName: string
    readonly firstChild: PageElement | null
    readonly childNodes: ArrayLike<unknown>
    readonly innerHTML: string
    className: string
    textContent: string
    getAttribute(name: string): string | null
    setAttribute(name: string, value: string): void
    removeAttribute(name: string): void
    querySelector(selector: string): PageElement | undefined
    querySelectorAll(selector: string): ArrayLike<PageElement>
    getElementsByTagName(name: string): ArrayLike<PageElement>
    remove(): void
  }
  export interface PageDocument extends PageElement, Document {
    readonly title: string
    readonly body: PageElement | null
  }
  export const impl: Record<'Element' | 'HTMLElement', { new (): PageElement; prototype: PageElement }>
  export function createDocument(html: string, force: boolean): PageDocument
}

declare module 'turndown' {
  import type { PageElement } from '@mixmark-io/domino'
  export default class TurndownService {
    constructor(options: { headingStyle: 'atx'; bulletListMarker: '-' })
    escape: (text: string) => string
    use(plugin: (service: TurndownService) => void): this
    addRule(name: string, rule: { filter: string; replacement(content: string, element: PageElement): string }): this
    turndown(html: string): string
  }
}

declare module '@joplin/turndown-plugin-gfm' {
  import type TurndownService from 'turndown'
  export function tables(service: TurndownService): void
}

declare module 'html-encoding-sniffer' {
  export default function sniff(
    bytes: Uint8Array,
    options: { xml?: boolean; transportLayerEncodingLabel?: string; defaultEncoding?: string },
  ): string
}
