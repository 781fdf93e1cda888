import { memo, type ReactNode, useDeferredValue, useRef, useState } from 'react'
import { ErrorBoundary } from 'react-error-boundary'
import ReactMarkdown, { type Options } from 'react-markdown'
import type { ExtraProps } from 'react-markdown'
import rehypeHighlight from 'rehype-highlight'
import remarkGfm from 'remark-gfm'
import { CopyButton } from '../Button.tsx'
import { ScrollBox } from '../Literal.tsx'
import { fileLineOf, fileLinesIn } from './fileLines.ts'
import { FileLink, WebLink } from './Links.tsx'
import { piecesOf } from './pieces.ts'
import '../highlight.css'
import './markdown.css'

type Nodes = NonNullable<ExtraProps['node']>['children']

function linked(value: string): Nodes {
  const nodes: Nodes = []
  let from = 0
  for (const { path, line, start, end } of fileLinesIn(value)) {
    const children: Nodes = [{ type: 'text', value: value.slice(start, end) }]
    nodes.push({ type: 'text', value: value.slice(from, start) })
    nodes.push({ type: 'element', tagName: 'a', properties: { href: `${path}:${line}` }, children })
    from = end
  }
  return [...nodes, { type: 'text', value: value.slice(from) }]
}

/** A rehype transformer that makes a link of each `path:line`. */
function linkFileLines(parent: { children: Nodes }): void {
  parent.children = parent.children.flatMap((node) => {
    if (node.type === 'text') return linked(node.value)
    if (node.type === 'element' && node.tagName !== 'a') linkFileLines(node)
    return [node]
  })
}

/** A text is parsed in one go, which holds up the window, so past this length it stays plain. */
const FORMATTED_CHARS = 64_000
/** A line that opens 200 quotes or lists. Told beforehand, since React reports a throw in a deferred render as a fault. */
const TOO_DEEP = /^(?:[ \t]*(?:>|[*+-] |\d+[.)] )){200}/m

function Link({ url, children }: { url: string; children: ReactNode }) {
  const target = fileLineOf(url)
  return target ? <FileLink target={target}>{children}</FileLink> : <WebLink url={url}>{children}</WebLink>
}

function CodeBlock({ children }: { children: ReactNode }) {
  const code = useRef<HTMLDivElement>(null)
  return (
    <div ref={code} className="copyable">
      <ScrollBox as="pre" className="box sunken" most="none">
        {children}
      </ScrollBox>
      <CopyButton label="Copy the code" text={() => code.current?.textContent.replace(/\n$/, '') ?? ''} />
    </div>
  )
}

/** A model picks levels for their size, and they would break the page's outline. */
const headings = Object.fromEntries(
  (['h1', 'h3', 'h4', 'h5', 'h6'] as const).map((Tag) => [
    Tag,
    ({ children }: { children?: ReactNode }) => <Tag aria-level={2}>{children}</Tag>,
  ]),
)

// Built once: the plugin would otherwise register every grammar on every render.
const highlight = rehypeHighlight()

const options: Options = {
  remarkPlugins: [remarkGfm],
  rehypePlugins: [() => highlight, () => linkFileLines],
  // The default would blank `a.ts:3` as an unknown scheme. Only `WebLink` puts an address in the page, once it has checked it.
  urlTransform: (url) => url,
  components: {
    ...headings,
    a: ({ href, children }) => <Link url={href ?? ''}>{children}</Link>,
    // Loading an image would tell its server whatever the model put in the address.
    img: ({ src, alt }) => <WebLink url={src ?? ''}>{alt ? `Image: ${alt}` : 'Image'}</WebLink>,
    input: ({ checked }) => <input type="checkbox" checked={checked} disabled aria-label="Done" />,
    pre: ({ children }) => <CodeBlock>{children}</CodeBlock>,
  },
}

const Piece = memo(function Piece({ text }: { text: string }) {
  return <ReactMarkdown {...options}>{text}</ReactMarkdown>
})

function Pieces({ text }: { text: string }) {
  const [seen, setSeen] = useState({ text, pieces: [text] })
  if (seen.text !== text) setSeen({ text, pieces: piecesOf(text, seen.pieces) })
  return seen.pieces.map((piece, index) => <Piece key={index} text={piece} />)
}

const Formatted = memo(function Formatted({ text }: { text: string }) {
  const plain = <p className="prose">{text}</p>
  if (text.length > FORMATTED_CHARS || TOO_DEEP.test(text)) return plain
  // Markdown nested thousands deep overflows the parser's stack, which must not take the window with it.
  return (
    <ErrorBoundary fallback={plain}>
      <Pieces text={text} />
    </ErrorBoundary>
  )
})

export function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <Formatted text={useDeferredValue(text)} />
    </div>
  )
}
