import { VList } from 'virtua'
import type { ChangedFile } from '../../../shared/review.ts'
import { FileCounts, FileLabel } from './FileLabel.tsx'

const ROW_PX = 24
/** Half a row shows that there are more. */
const MOST_ROWS = 6.5

export function FileList({ files, onJump }: { files: ChangedFile[]; onJump: (file: ChangedFile) => void }) {
  return (
    <section className="review-files" aria-label="Changed files">
      <VList data={files} itemSize={ROW_PX} style={{ height: Math.min(files.length, MOST_ROWS) * ROW_PX }}>
        {(file) => (
          <button key={file.path} type="button" className="row" onClick={() => onJump(file)}>
            <FileLabel file={file} />
            <span className="fill" />
            <FileCounts file={file} />
          </button>
        )}
      </VList>
    </section>
  )
}
