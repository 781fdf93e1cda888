import { Fragment, type ReactNode } from 'react'
import { formatCount } from './format.ts'
import { reveal } from './hiddenCharacters.ts'

/** Line feeds and tabs are ordinary in a command, so they are named without raising an alarm. */
const isLayout = (names: string) => !/U\+|\\r/.test(names)

export function Revealed({ text, block = false }: { text: string; block?: boolean }) {
  return reveal(text, block).map((run, index) => {
    if (!run.hidden) return run.text
    const className = isLayout(run.text) ? 'hidden-layout' : 'hidden-character'
    return (
      <mark key={index} className={className} title="A character that is otherwise invisible">
        {run.text}
      </mark>
    )
  })
}

const CLIPPED_CHARS = 300

/** A path, host, rule or command, exactly as a program would read it. With `clip`, as much as fits on one line. */
export function Literal({ text, clip = false }: { text: string; clip?: boolean }) {
  return (
    <code className={clip ? 'literal clip' : 'literal'}>
      <Revealed text={clip ? text.slice(0, CLIPPED_CHARS) : text} />
    </code>
  )
}

/** The first few by name, and the rest by number. */
export function Paths({ paths, named = Infinity }: { paths: string[]; named?: number }) {
  return (
    <>
      {paths.slice(0, named).map((path, index) => (
        <Fragment key={path}>
          {index > 0 && ', '}
          <Literal text={path} />
        </Fragment>
      ))}
      {paths.length > named && ` and ${formatCount(paths.length - named)} more`}
    </>
  )
}

interface BoxProps {
  as?: 'div' | 'pre'
  /** Its greatest height. */
  most: number | string
  className?: string
  children: ReactNode
}

/** A box that scrolls, and takes the focus so that the keyboard can scroll it too. */
export function ScrollBox({ as: Box = 'div', most, ...props }: BoxProps) {
  return <Box tabIndex={0} style={{ maxHeight: most, overflow: 'auto' }} {...props} />
}
