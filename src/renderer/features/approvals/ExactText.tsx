import { tailOf } from '../../../shared/reducers.ts'
import { Revealed } from '../../ui/Revealed.tsx'
import { ScrollBox } from '../../ui/ScrollBox.tsx'

const WHOLE_LINES = 6
const WHOLE_CHARS = 400
const END_CHARS = 120

/** Text too long to show at once scrolls, with its end repeated below, so that padding cannot push that out of sight. */
export function ExactText({ text, block = false }: { text: string; block?: boolean }) {
  const lines = text.split('\n').length
  const long = lines > WHOLE_LINES || text.length > WHOLE_CHARS
  const whole = <Revealed text={text} block={block} />
  if (!long) return <pre className="exact literal">{whole}</pre>
  const end = tailOf(
    text
      .replaceAll(/[ \t]+/g, ' ')
      .replaceAll(/ ?\n[ \n]*/g, '\n')
      .replace(/[ \n]$/, ''),
    END_CHARS,
  )
  return (
    <>
      <ScrollBox as="pre" className="exact exact-long literal">
        {whole}
      </ScrollBox>
      <p className="warn">
        This is long ({lines > 1 && `${lines} lines, `}
        {text.length} characters): scroll to read all of it. It ends with:
      </p>
      <pre className="exact literal">
        <Revealed text={end} />
      </pre>
    </>
  )
}
