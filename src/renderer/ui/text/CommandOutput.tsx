import { Fragment, memo, useMemo } from 'react'
import type { BodyOf } from '../../../shared/items.ts'
import { CopyButton } from '../CopyButton.tsx'
import { Revealed } from '../Revealed.tsx'
import { ScrollBox } from '../ScrollBox.tsx'
import { fileLinesIn } from './fileLines.ts'
import { FileLink } from './FileLink.tsx'
import { outputLines, plainOutput, type Run, sliceRuns, textOf } from './output.ts'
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

export function VoidedNotice({ body: { check } }: { body: BodyOf<'command_execution'> }) {
  return check?.voided && <p className="step-caveat soft prose">{check.voided}</p>
}

export const CommandOutput = memo(function CommandOutput({
  body,
  running,
}: {
  body: BodyOf<'command_execution'>
  running: boolean
}) {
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
          <ScrollBox as="pre" className="command-whole literal">
            <Revealed text={command} block />
          </ScrollBox>
          <CopyButton label="Copy the command" text={command} />
        </div>
      )}
      <VoidedNotice body={body} />
      <div className="copyable">
        <ScrollBox className="command-output">
          <pre className="prose">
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
