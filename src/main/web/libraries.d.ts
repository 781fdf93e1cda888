// These packages have no types of their own, or need the browser's, which the engine is compiled without.

declare module '@mixmark-io/domino' {
  export interface PageElement {
    readonly nodeName: string
    readonly firstChild: PageElement | null
    readonly innerHTML: string
    className: string
    textContent: string
    getAttribute(name: string): string | null
    setAttribute(name: string, value: string): void
    removeAttribute(name: string): void
    querySelector(selector: string): PageElement | undefined
    querySelectorAll(selector: string): ArrayLike<PageElement>
    remove(): void
  }
  export interface PageDocument extends PageElement {
    readonly title: string
    readonly body: PageElement | null
    createElement(name: string): PageElement
  }
  export function createDocument(html: string, force: boolean): PageDocument
}

declare module '@joplin/turndown-plugin-gfm' {
  import type { Plugin } from 'turndown'
  export const tables: Plugin
}

declare module 'html-encoding-sniffer' {
  export default function sniff(
    bytes: Uint8Array,
    options: { xml?: boolean; transportLayerEncodingLabel?: string; defaultEncoding?: string },
  ): string
}
