import type { ReactNode } from 'react'
import type { ReversalPreview } from '../../shared/review.ts'
import { DiffList } from '../review/DiffList.tsx'
import { Checkbox } from '../ui/Checkbox.tsx'
import { counted } from '../ui/numbers.ts'
import { Problem } from '../ui/Problem.tsx'
import { Literal } from '../ui/Revealed.tsx'
import { Loading } from '../ui/Spinner.tsx'
import { Warning } from '../ui/Warning.tsx'
import type { Preview } from './preview.ts'
import './undo.css'

function Part({ title, tone, hint, children }: { title: string; tone?: string; hint: string; children: ReactNode }) {
  return (
    <section aria-label={title}>
      <p>
        <b className={tone}>{title}.</b> <span className="soft">{hint}</span>
      </p>
      <ul className="preview-paths">{children}</ul>
    </section>
  )
}

const explained = (files: ReversalPreview['kept']) =>
  files.map(({ path, why }, index) => (
    <li key={index}>
      <Literal text={path} /> <span className="soft prose">{why}</span>
    </li>
  ))

/** In pixels, allowing for a heading and some context. */
const roomFor = (files: ReversalPreview['files']) =>
  files.reduce(
    (pixels, { content, kind, added, removed }) =>
      pixels + (content === 'text' ? 48 + 20 * (added + removed + (kind === 'update' ? 6 : 0)) : 200),
    0,
  )

export function PreviewPanel({ preview: { shown, waiting, problem, picked, pick } }: { preview: Preview }) {
  if (problem !== null) return <Problem message={problem} />
  if (!shown) {
    return <Loading>Comparing with the files as they are now</Loading>
  }
  const { files, conflicts, kept, uncertain, warnings } = shown
  return (
    <div className="stack" aria-busy={waiting}>
      {conflicts.length > 0 && (
        <Part
          title="Conflicts"
          tone="bad"
          hint="Later edits are in the way, so no file can be changed. Take those back first."
        >
          {explained(conflicts)}
        </Part>
      )}
      {warnings.map((warning, index) => (
        <Warning key={index}>{warning}</Warning>
      ))}
      {kept.length > 0 && (
        <Part title="Kept" hint="These files stay as they are.">
          {explained(kept)}
        </Part>
      )}
      {uncertain.length > 0 && (
        <Part title="Uncertain" hint="These changes may be yours or another thread’s. Tick those to take back.">
          {uncertain.map((path) => (
            <li key={path}>
              <Checkbox checked={picked.includes(path)} onChange={(wanted) => pick(path, wanted)}>
                <Literal text={path} />
              </Checkbox>
            </li>
          ))}
        </Part>
      )}
      {files.length > 0 ? (
        <section className="field" aria-label="What would change">
          <b>
            {counted(files.length, 'file')} {conflicts.length > 0 ? 'would otherwise change' : 'will change'}
          </b>
          <DiffList files={files} height={roomFor(files)} />
        </section>
      ) : (
        conflicts.length === 0 && <p className="soft">No file will change.</p>
      )}
    </div>
  )
}
