import { TriangleAlert } from 'lucide-react'
import { VList } from 'virtua'
import type { ChangedFile } from '../../../shared/review.ts'
import { formatCount } from '../../ui/format.ts'
import { Literal } from '../../ui/Literal.tsx'

export function totalsOf(files: ChangedFile[]): { added: number; removed: number } {
  const sum = (side: 'added' | 'removed') => files.reduce((lines, file) => lines + file[side], 0)
  return { added: sum('added'), removed: sum('removed') }
}

export const UNCERTAIN = 'You or another thread may have made some of this change.'

function tagOf({ kind, renamedFrom }: ChangedFile): string | null {
  if (renamedFrom !== null) return 'renamed'
  return { add: 'new', delete: 'deleted', update: null }[kind]
}

/** When room is short, the folder gives way before the name does. */
export function FileLabel({ file }: { file: ChangedFile }) {
  const cut = file.path.lastIndexOf('/') + 1
  const tag = tagOf(file)
  return (
    <>
      <span className="review-path" title={file.path}>
        <Literal text={file.path.slice(0, cut)} clip />
        <Literal text={file.path.slice(cut)} clip />
      </span>
      {tag && <small className="soft">{tag}</small>}
      {!file.certain && (
        <small className="review-uncertain row warn" title={UNCERTAIN}>
          <TriangleAlert />
          uncertain
        </small>
      )}
    </>
  )
}

export function Counts({ added, removed }: { added: number; removed: number }) {
  return (
    <small className="review-counts fixed tabular">
      {added > 0 && <span className="good">+{formatCount(added)}</span>}{' '}
      {removed > 0 && <span className="bad">−{formatCount(removed)}</span>}
    </small>
  )
}

export function FileCounts({ file }: { file: ChangedFile }) {
  if (file.content === 'text' || file.added + file.removed > 0) return <Counts {...file} />
  const what = { image: 'image', binary: 'binary', huge: 'large', uncaptured: 'not captured' }[file.content]
  return <small className="review-counts fixed soft">{what}</small>
}

const ROW_PX = 24
/** Half a row shows that there are more. */
const MOST_ROWS = 6.5

export function FileList({ files, onJump }: { files: ChangedFile[]; onJump: (file: ChangedFile) => void }) {
  return (
    <section className="review-files line-above fixed" aria-label="Changed files">
      <VList data={files} itemSize={ROW_PX} style={{ height: Math.min(files.length, MOST_ROWS) * ROW_PX }}>
        {(file) => (
          <button key={file.path} type="button" className="row hoverable" onClick={() => onJump(file)}>
            <FileLabel file={file} />
            <span className="fill" />
            <FileCounts file={file} />
          </button>
        )}
      </VList>
    </section>
  )
}
