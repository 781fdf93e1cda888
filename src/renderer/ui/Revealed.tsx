import { reveal } from './hiddenCharacters.ts'

/** Line feeds and tabs are ordinary in a command, so they are named without raising an alarm. */
const isLayout = (names: string) => !/U\+|\\r/.test(names)

export function Revealed({ text, block = false }: { text: string; block?: boolean }) {
  return reveal(text, block).map((run, index) =>
    run.hidden ? (
      <mark
        key={index}
        className={isLayout(run.text) ? 'hidden-layout' : 'hidden-character'}
        title="A character that is otherwise invisible"
      >
        {run.text}
      </mark>
    ) : (
      run.text
    ),
  )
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
