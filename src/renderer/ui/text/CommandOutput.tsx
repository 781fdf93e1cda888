import { Fragment, memo, useMemo, useState } from 'react'
import type { BodyOf } from '../../../shared/items.ts'
import type { Result } from '../../../shared/methods.ts'
import { useAnswer } from '../../connection/calls.ts'
import { Button, CopyButton, Pager } from '../Button.tsx'
import { Revealed, ScrollBox } from '../Literal.tsx'
import { Problem } from '../Status.tsx'
import { fileLinesIn } from './fileLines.ts'
import { FileLink } from './Links.tsx'
import { joinLines, outputLines, plainOutput, type Run, sliceRuns, textOf } from './output.ts'
import './output.css'

/** Up to this length a command fits on its step's line. */
const SHORT_COMMAND = 48
/** While a long output still rushes by, only this many lines are drawn. */
const RUSHING_LINES = 50

export function Runs({ runs }: { runs: Run[] }) {
  return runs.map(({ text, className }, index) =>
    className ? (
      <span key={index} className={className}>
        {text}
      </span>
    ) : (
      text
    ),
  )
}

/** A `path:line` is looked for in the whole line, since tools colour its path and its number apart. */
function Line({ runs, cwd }: { runs: Run[]; cwd: string }) {
  const targets = fileLinesIn(textOf(runs))
  return (
    <>
      {targets.map(({ path, line, start, end }, index) => (
        <Fragment key={start}>
          <Runs runs={sliceRuns(runs, targets[index - 1]?.end ?? 0, start)} />
          <FileLink target={{ path: path.startsWith('/') ? path : `${cwd}/${path}`, line }}>
            <Runs runs={sliceRuns(runs, start, end)} />
          </FileLink>
        </Fragment>
      ))}
      <Runs runs={sliceRuns(runs, targets.at(-1)?.end ?? 0, Infinity)} />
      {'\n'}
    </>
  )
}

export function WholeCommand({ text }: { text: string }) {
  return (
    <ScrollBox as="pre" className="line-below output literal" most={200}>
      <Revealed text={text} block />
    </ScrollBox>
  )
}

export function Voided({ body: { check } }: { body: BodyOf<'command_execution'> }) {
  return check?.voided && <p className="step-caveat small line-below soft prose">{check.voided}</p>
}

interface Props {
  body: BodyOf<'command_execution'>
  running: boolean
}

export const CommandOutput = memo(function CommandOutput({ body, running }: Props) {
  const { command, cwd, output, outputCut } = body
  const rushing = running && outputCut
  const lines = useMemo(
    () => outputLines(rushing ? output.split('\n').slice(-RUSHING_LINES).join('\n') : output),
    [output, rushing],
  )
  return (
    <div className="step-box">
      {(command.length > SHORT_COMMAND || command.includes('\n')) && (
        <div className="copyable">
          <WholeCommand text={command} />
          <CopyButton label="Copy the command" text={command} />
        </div>
      )}
      <Voided body={body} />
      <div className="copyable">
        <ScrollBox className="command-output" most={232}>
          <pre className="output prose">
            {outputCut && <i>Earlier output is in the Evidence tab.{'\n'}</i>}
            {lines.map((runs, index) => (
              <Line key={index} runs={runs} cwd={cwd} />
            ))}
            {lines.length === 0 && <i>{running ? 'No output yet' : 'No output'}</i>}
          </pre>
        </ScrollBox>
        {lines.length > 0 && <CopyButton label="Copy the output" text={() => plainOutput(output)} />}
      </div>
    </div>
  )
})

interface FullProps {
  running: boolean
  read: (offset: number) => Promise<Result<'command/output'>>
}

/** One page at a time: a log can be far larger than a window could hold. */
export function FullOutput({ running, read }: FullProps) {
  const [offsets, setOffsets] = useState([0])
  const offset = offsets.at(-1) ?? 0
  const { latest, value, problem, again } = useAnswer(`${offset} ${running}`, () => read(offset))
  const runs = useMemo(() => joinLines(outputLines(latest?.text ?? '')), [latest])
  const next = value?.next ?? null
  if (!latest) return <Problem message={problem} />
  return (
    <>
      {latest.cleared && (
        <p className="step-caveat small line-below warn">The log was cleared. Only its end is left.</p>
      )}
      <ScrollBox as="pre" key={offset} className="output prose" most={360}>
        {runs.length > 0 ? <Runs runs={runs} /> : <span className="soft">No output</span>}
      </ScrollBox>
      {(offsets.length > 1 || latest.next !== null || running) && (
        <div className="output-pages line-above row gap-2">
          <small className="fill soft">
            Page {offsets.length}
            {latest.next === null && (running ? ', still running' : ', the last')}
          </small>
          {running && (
            <Button look="quiet" onClick={again}>
              Refresh
            </Button>
          )}
          <Pager
            noun="page"
            onPrevious={offsets.length > 1 && (() => setOffsets(offsets.slice(0, -1)))}
            onNext={next !== null && (() => setOffsets([...offsets, next]))}
          />
        </div>
      )}
    </>
  )
}
