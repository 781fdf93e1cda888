import type { ReactNode } from 'react'
import { VList } from 'virtua'
import { describeChange, describeOutcome } from '../../../shared/repositories.ts'
import type { ReversalPreview } from '../../../shared/review.ts'
import { Button } from '../../ui/Button.tsx'
import { Checkbox } from '../../ui/Checkbox.tsx'
import { Literal } from '../../ui/Revealed.tsx'
import type { Preview } from './preview.ts'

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

export function Part<Row>({ title, tone, hint, action, rows, children }: PartProps<Row>) {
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
        <VList className="preview-paths" style={{ height: 132 }} data={rows}>
          {draw}
        </VList>
      ) : (
        <div className="preview-paths">{rows.map(draw)}</div>
      )}
    </section>
  )
}

interface PathsProps {
  title: string
  hint: string
  paths: string[]
  isTicked: (path: string) => boolean
  onTick: (paths: string[], ticked: boolean) => void
}

export function TickedPaths({ title, hint, paths, isTicked, onTick }: PathsProps) {
  const all = paths.every(isTicked)
  const action = paths.length > 2 && (
    <Button look="quiet" onClick={() => onTick(paths, !all)}>
      {all ? 'Tick none' : 'Tick all'}
    </Button>
  )
  return (
    <Part title={title} hint={hint} action={action} rows={paths}>
      {(path) => (
        <Checkbox checked={isTicked(path)} onChange={(ticked) => onTick([path], ticked)}>
          <Literal text={path} />
        </Checkbox>
      )}
    </Part>
  )
}

export function Explained({ path, why }: { path: string; why: string }) {
  return (
    <span>
      <Literal text={path} /> <span className="soft prose">{why}</span>
    </span>
  )
}

export function Conflicts({ conflicts, preview }: { conflicts: ReversalPreview['conflicts']; preview: Preview }) {
  const ticks = conflicts.some(({ replaceable }) => replaceable)
  return (
    <Part
      title="Conflicts"
      tone="bad"
      hint={`These stay as they are.${ticks ? ' Tick one to replace it whole, without its later edits.' : ''}`}
      rows={conflicts}
    >
      {({ path, why, replaceable }) =>
        replaceable ? (
          <Checkbox
            checked={preview.choice.replaced.includes(path)}
            onChange={(wanted) => preview.replace(path, wanted)}
          >
            <Explained path={path} why={why} />
          </Checkbox>
        ) : (
          <Explained path={path} why={why} />
        )
      }
    </Part>
  )
}

interface GitProps {
  steps: ReversalPreview['git']
  direction: 'undo' | 'redo'
  preview: Preview
}

export function InGit({ steps, direction, preview: { choice, pick, include } }: GitProps) {
  return (
    <Part title="In git" hint="What the turn did to branches, tags, the stash and the index." rows={steps}>
      {(step) => {
        const { id, certain } = step.change
        return (
          <Checkbox
            checked={certain ? !choice.leftOut.includes(id) : choice.picked.includes(id)}
            onChange={(wanted) => (certain ? include : pick)([id], wanted)}
          >
            <span className="prose">
              {describeChange(step.change)}. <span className="soft">{describeOutcome(step, direction)}</span>
            </span>
          </Checkbox>
        )
      }}
    </Part>
  )
}
