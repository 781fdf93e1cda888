import type { ReversalPreview } from '../../../shared/review.ts'
import { counted } from '../../ui/numbers.ts'
import { Problem } from '../../ui/Problem.tsx'
import { Loading } from '../../ui/Spinner.tsx'
import { Warning } from '../../ui/Warning.tsx'
import { DiffList } from '../review/index.ts'
import type { Preview } from './preview.ts'
import { Conflicts, Explained, InGit, Part, TickedPaths } from './PreviewParts.tsx'
import './undo.css'

/** In pixels, allowing for a heading and some context. */
const roomFor = (files: ReversalPreview['files']) =>
  files.reduce(
    (pixels, { content, kind, added, removed }) =>
      pixels + (content === 'image' ? 200 : 48 + 20 * Math.max(2, added + removed + (kind === 'update' ? 6 : 0))),
    0,
  )

export function PreviewPanel({ preview, direction = 'undo' }: { preview: Preview; direction?: 'undo' | 'redo' }) {
  const { shown, waiting, problem, choice } = preview
  if (problem !== null) return <Problem message={problem} />
  if (!shown) return <Loading>Comparing with the files as they are now</Loading>
  const { files, conflicts, kept, certain, uncertain, git, warnings } = shown
  const [picked, leftOut] = [new Set(choice.picked), new Set(choice.leftOut)]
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
      <TickedPaths
        title="Files"
        hint="Untick one to leave it as it is."
        paths={isChoice ? certain.filter((path) => !explained.has(path)) : []}
        isTicked={(path) => !leftOut.has(path)}
        onTick={preview.include}
      />
      <TickedPaths
        title="Uncertain"
        hint="These changes may be yours or another thread’s. Tick those to take back."
        paths={uncertain}
        isTicked={(path) => picked.has(path)}
        onTick={preview.pick}
      />
      <InGit steps={git} direction={direction} preview={preview} />
      {files.length > 0 ? (
        <section className="field" aria-label="What would change">
          <b>{counted(files.length, 'file')} will change</b>
          <DiffList files={files} height={roomFor(files)} />
        </section>
      ) : (
        <p className="soft">No file will change.</p>
      )}
    </div>
  )
}
