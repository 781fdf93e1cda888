import { Check, ChevronRight, CircleDashed, X } from 'lucide-react'
import { useState } from 'react'
import type { Side, TestRun } from '../../../shared/evidence.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { Button } from '../../ui/Button.tsx'
import { ScrollBox } from '../../ui/ScrollBox.tsx'
import { Runs } from '../../ui/text/CommandOutput.tsx'
import { joinLines, outputLines } from '../../ui/text/output.ts'
import { RunOutput } from './RunOutput.tsx'

/** What the old code did is no news of the present files, good or bad, so it gets no colour. */
const sides: Record<Side, { title: string; coloured: boolean }> = {
  check: { title: 'New code, new tests', coloured: true },
  oldTests: { title: 'New code, old tests', coloured: true },
  oldCode: { title: 'Old code, new tests', coloured: false },
  old: { title: 'Old code, old tests', coloured: false },
}

const looks = {
  passed: { icon: Check, tone: 'good' },
  failed: { icon: X, tone: 'bad' },
  skipped: { icon: CircleDashed, tone: 'soft' },
}

export function TestRunRow({ threadId, run: { side, status, message, runId } }: { threadId: ThreadId; run: TestRun }) {
  const [open, setOpen] = useState(false)
  const { title, coloured } = sides[side]
  const { icon: Icon, tone } = looks[status ?? 'skipped']
  return (
    <section className="test-run" aria-label={title}>
      <div className="row">
        <Icon className={coloured ? tone : 'soft'} />
        <h3>{title}</h3>
        <span className="fill soft">{status ?? 'did not run'}</span>
        <Button look="quiet" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight className="chevron" />
          Output
        </Button>
      </div>
      {message && (
        <ScrollBox as="pre" className="test-message prose">
          <Runs runs={joinLines(outputLines(message))} />
        </ScrollBox>
      )}
      {open && <RunOutput threadId={threadId} runId={runId} running={false} />}
    </section>
  )
}
