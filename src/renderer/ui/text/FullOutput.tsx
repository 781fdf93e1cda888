import { ChevronLeft, ChevronRight } from 'lucide-react'
import { useMemo, useState } from 'react'
import type { Result } from '../../../shared/methods.ts'
import { useAnswer } from '../../connection/answer.ts'
import { Button, IconButton } from '../Button.tsx'
import { Problem } from '../Problem.tsx'
import { ScrollBox } from '../ScrollBox.tsx'
import { Runs } from './CommandOutput.tsx'
import { joinLines, outputLines } from './output.ts'

interface Props {
  running: boolean
  read: (offset: number) => Promise<Result<'command/output'>>
}

/** One page at a time: a log can be far larger than a window could hold. */
export function FullOutput({ running, read }: Props) {
  const [offsets, setOffsets] = useState([0])
  const offset = offsets.at(-1) ?? 0
  const { latest, value, problem, again } = useAnswer(`${offset} ${running}`, () => read(offset))
  const runs = useMemo(() => joinLines(outputLines(latest?.text ?? '')), [latest])
  const next = value?.next ?? null
  if (!latest) return <Problem message={problem} />
  return (
    <>
      {latest.cleared && <p className="step-caveat warn">The log was cleared. Only its end is left.</p>}
      <ScrollBox as="pre" key={offset} className="full-output prose">
        {runs.length > 0 ? <Runs runs={runs} /> : <span className="soft">No output</span>}
      </ScrollBox>
      {(offsets.length > 1 || latest.next !== null || running) && (
        <div className="full-output-pages row">
          <small className="fill soft">
            Page {offsets.length}
            {latest.next === null && (running ? ', still running' : ', the last')}
          </small>
          {running && (
            <Button look="quiet" onClick={again}>
              Refresh
            </Button>
          )}
          <IconButton
            icon={ChevronLeft}
            label="Previous page"
            disabled={offsets.length === 1}
            onClick={() => setOffsets(offsets.slice(0, -1))}
          />
          <IconButton
            icon={ChevronRight}
            label="Next page"
            disabled={next === null}
            onClick={() => next !== null && setOffsets([...offsets, next])}
          />
        </div>
      )}
    </>
  )
}
