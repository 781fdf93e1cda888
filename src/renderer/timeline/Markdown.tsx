import { Component, memo, type ReactNode, useDeferredValue } from 'react'
import ReactMarkdown, { type Options } from 'react-markdown'
import rehypeHighlight from 'rehype-highlight'
import remarkGfm from 'remark-gfm'
import { isWebLink, openOutside } from '../connection/links.ts'
import { attempt } from '../ui/problems.ts'
import './markdown.css'

/** Each delta parses the whole text again, so a text past this length stays plain. */
const FORMATTED_CHARS = 64_000

function Link({ url, children }: { url: string | undefined; children: ReactNode }) {
  if (!url || !isWebLink(url)) return <span title={url}>{children}</span>
  return (
    <a
      href={url}
      title={url}
      target="_blank"
      rel="noopener noreferrer"
      onClick={(event) => {
        event.preventDefault()
        attempt(openOutside(url))
      }}
    >
      {children}
    </a>
  )
}

// Built once: the plugin would otherwise register every grammar on every render.
const highlight = rehypeHighlight()

const options: Options = {
  remarkPlugins: [remarkGfm],
  rehypePlugins: [() => highlight],
  components: {
    a: ({ href, children }) => <Link url={href}>{children}</Link>,
    // Loading an image would tell its server whatever the model put in the address.
    img: ({ src, alt }) => <Link url={src}>{alt ? `Image: ${alt}` : 'Image'}</Link>,
  },
}

/** Markdown nested thousands deep overflows the parser's stack, which must not take the window with it. */
class PlainOnError extends Component<{ plain: ReactNode; children: ReactNode }, { failed: boolean }> {
  override state = { failed: false }

  static getDerivedStateFromError() {
    return { failed: true }
  }

  override render() {
    return this.state.failed ? this.props.plain : this.props.children
  }
}

const Formatted = memo(function Formatted({ text }: { text: string }) {
  const plain = <p className="prose">{text}</p>
  if (text.length > FORMATTED_CHARS) return plain
  return (
    <PlainOnError plain={plain}>
      <ReactMarkdown {...options}>{text}</ReactMarkdown>
    </PlainOnError>
  )
})

export function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <Formatted text={useDeferredValue(text)} />
    </div>
  )
}
