import { TriangleAlert } from 'lucide-react'
import type { ChangedFile } from '../../../shared/review.ts'
import { formatCount } from '../../ui/numbers.ts'
import { Literal } from '../../ui/Revealed.tsx'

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
        <small className="review-uncertain warn" title={UNCERTAIN}>
          <TriangleAlert />
          uncertain
        </small>
      )}
    </>
  )
}

export function Counts({ added, removed }: { added: number; removed: number }) {
  return (
    <small className="review-counts">
      {added > 0 && <span className="good">+{formatCount(added)}</span>}{' '}
      {removed > 0 && <span className="bad">−{formatCount(removed)}</span>}
    </small>
  )
}

export function FileCounts({ file }: { file: ChangedFile }) {
  if (file.content === 'text' || file.added + file.removed > 0) return <Counts {...file} />
  const what = { image: 'image', binary: 'binary', huge: 'large', uncaptured: 'not captured' }[file.content]
  return <small className="review-counts soft">{what}</small>
}
