import { type ReactNode, useState } from 'react'
import { VList } from 'virtua'
import { describeChange, describeOutcome } from '../../../shared/repositories.ts'
import type { Reversal, ReversalPreview, UndoChoice } from '../../../shared/review.ts'
import { refreshOnFailure, useCall } from '../../connection/calls.ts'
import { Button } from '../../ui/Button.tsx'
import { Checkbox } from '../../ui/Form.tsx'
import { counted } from '../../ui/format.ts'
import { Literal } from '../../ui/Literal.tsx'
import { Loading, Problem, Warning } from '../../ui/Status.tsx'
import { DiffList } from '../review/index.ts'
import './undo.css'

function withOrWithout(list: string[], names: string[], wanted: boolean): string[] {
  const given = new Set(names)
  return [...list.filter((name) => !given.has(name)), ...(wanted ? names : [])]
}

/** What a reversal would do with the user's choices. Nothing is asked for a null one. */
export function usePreview(reversal: Reversal | null) {
  const [choice, setChoice] = useState<UndoChoice>({ picked: [], leftOut: [], replaced: [] })
  const { latest, value, waiting, problem, again } = useCall('undo/preview', reversal && { ...reversal, ...choice })
  const { picked, leftOut, replaced } = choice
  const blocking = value?.conflicts.filter(({ blocks }) => blocks).map(({ path }) => path) ?? []
  /** Only what the user has seen can be applied, so a conflict that comes up later still stops it. */
  const toApply = value ? { ...choice, leftOut: [...leftOut, ...blocking] } : null
  const [pickedSet, leftOutSet] = [new Set(picked), new Set(leftOut)]

  /** What is certain goes back unless it is left out, and the rest only if it is picked. */
  const isTicked = (name: string, certain: boolean) => (certain ? !leftOutSet.has(name) : pickedSet.has(name))

  function tick(names: string[], certain: boolean, wanted: boolean): void {
    setChoice({
      replaced,
      picked: certain && wanted ? picked : withOrWithout(picked, names, wanted),
      leftOut: !certain && !wanted ? leftOut : withOrWithout(leftOut, names, !wanted),
    })
  }
  const replace = (path: string, wanted: boolean) =>
    setChoice({ ...choice, replaced: withOrWithout(replaced, [path], wanted) })

  /** A refusal means that the preview is out of date. */
  const applying = <Value,>(action: Promise<Value>) => refreshOnFailure(action, again)
  return { shown: latest, waiting, problem, replaced, toApply, isTicked, tick, replace, applying }
}

type Preview = ReturnType<typeof usePreview>

/** A longer list draws only the rows in view. */
const DRAWN_WHOLE = 100

interface PartProps<Row> {
  title: string
  tone?: string
  hint: string
  action?: ReactNode
  rows: Row[]
  children: (row: Row) => ReactNode
}

function Part<Row>({ title, tone, hint, action, rows, children }: PartProps<Row>) {
  if (rows.length === 0) return null
  const draw = (row: Row, index: number) => <div key={index}>{children(row)}</div>
  return (
    <section aria-label={title}>
      <div className="row">
        <p className="fill">
          <b className={tone}>{title}.</b> <span className="soft">{hint}</span>
        </p>
        {action}
      </div>
      {rows.length > DRAWN_WHOLE ? (
        <VList className="preview-paths well scrolls" style={{ height: 132 }} data={rows}>
          {draw}
        </VList>
      ) : (
        <div className="preview-paths well scrolls">{rows.map(draw)}</div>
      )}
    </section>
  )
}

interface PathsProps {
  paths: string[]
  certain: boolean
  preview: Preview
}

function TickedPaths({ paths, certain, preview: { isTicked, tick } }: PathsProps) {
  const [title, hint] = certain
    ? ['Files', 'Untick one to leave it as it is.']
    : ['Uncertain', 'These changes may be yours or another thread’s. Tick those to take back.']
  const all = paths.every((path) => isTicked(path, certain))
  const action = paths.length > 2 && (
    <Button look="quiet" onClick={() => tick(paths, certain, !all)}>
      {all ? 'Tick none' : 'Tick all'}
    </Button>
  )
  return (
    <Part title={title} hint={hint} action={action} rows={paths}>
      {(path) => (
        <Checkbox checked={isTicked(path, certain)} onChange={(wanted) => tick([path], certain, wanted)}>
          <Literal text={path} />
        </Checkbox>
      )}
    </Part>
  )
}

function Explained({ path, why }: { path: string; why: string }) {
  return (
    <span>
      <Literal text={path} /> <span className="soft prose">{why}</span>
    </span>
  )
}

function Conflicts({ conflicts, preview }: { conflicts: ReversalPreview['conflicts']; preview: Preview }) {
  const ticks = conflicts.some(({ replaceable }) => replaceable)
  const hint = `These stay as they are.${ticks ? ' Tick one to replace it whole, without its later edits.' : ''}`
  return (
    <Part title="Conflicts" tone="bad" hint={hint} rows={conflicts}>
      {({ path, why, replaceable }) =>
        replaceable ? (
          <Checkbox checked={preview.replaced.includes(path)} onChange={(wanted) => preview.replace(path, wanted)}>
            <Explained path={path} why={why} />
          </Checkbox>
        ) : (
          <Explained path={path} why={why} />
        )
      }
    </Part>
  )
}

/** In pixels, allowing for a heading and some context. */
const roomFor = (files: ReversalPreview['files']) =>
  files.reduce(
    (pixels, { content, kind, added, removed }) =>
      pixels + (content === 'image' ? 200 : 48 + 20 * Math.max(2, added + removed + (kind === 'update' ? 6 : 0))),
    0,
  )

export function PreviewPanel({ preview, direction = 'undo' }: { preview: Preview; direction?: 'undo' | 'redo' }) {
  const { shown, waiting, problem, isTicked, tick } = preview
  if (problem !== null) return <Problem message={problem} />
  if (!shown) return <Loading>Comparing with the files as they are now</Loading>
  const { files, conflicts, kept, certain, uncertain, git, warnings } = shown

  const explained = new Set([...conflicts, ...kept].map(({ path }) => path))
  const isChoice = certain.length + uncertain.length + git.length > 1
  return (
    <div className="stack" aria-busy={waiting}>
      <Conflicts conflicts={conflicts} preview={preview} />
      {warnings.map((warning, index) => (
        <Warning key={index}>{warning}</Warning>
      ))}
      <Part title="Out of reach" hint="These files stay as they are." rows={kept}>
        {(file) => <Explained {...file} />}
      </Part>
      <TickedPaths paths={isChoice ? certain.filter((path) => !explained.has(path)) : []} certain preview={preview} />
      <TickedPaths paths={uncertain} certain={false} preview={preview} />
      <Part title="In git" hint="What the turn did to branches, tags, the stash and the index." rows={git}>
        {({ change, outcome }) => (
          <Checkbox
            checked={isTicked(change.id, change.certain)}
            onChange={(wanted) => tick([change.id], change.certain, wanted)}
          >
            <span className="prose">
              {describeChange(change)}. <span className="soft">{describeOutcome({ change, outcome }, direction)}</span>
            </span>
          </Checkbox>
        )}
      </Part>
      {files.length > 0 ? (
        <section className="stack gap-4" aria-label="What would change">
          <b>{counted(files.length, 'file')} will change</b>
          <DiffList files={files} height={roomFor(files)} />
        </section>
      ) : (
        <p className="soft">No file will change.</p>
      )}
    </div>
  )
}
