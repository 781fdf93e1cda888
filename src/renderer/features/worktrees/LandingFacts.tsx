import { TriangleAlert } from 'lucide-react'
import type { LandingPreview } from '../../../shared/worktrees.ts'
import { LineCounts } from '../../ui/LineCounts.tsx'
import { counted, formatCount } from '../../ui/numbers.ts'
import { Paths } from '../../ui/Paths.tsx'
import { DiffList, totalsOf } from '../review/index.ts'

function Changes({ preview: { changes, commits, behind } }: { preview: LandingPreview }) {
  const { files, total, problem } = changes
  const history = [commits > 0 && counted(commits, 'commit'), behind > 0 && `${counted(behind, 'commit')} behind`]
  return (
    <section className="field" aria-label="Changes to bring home">
      <p className="row">
        <b>
          {total > files.length
            ? `The first ${formatCount(files.length)} of ${counted(total, 'file')}`
            : counted(total, 'file')}
        </b>
        <LineCounts change={totalsOf(files)} />
        <small className="end soft">{history.filter(Boolean).join(' · ')}</small>
      </p>
      {problem && <p className="warn prose">{problem}</p>}
      {files.length > 0 && <DiffList files={files} height="26vh" />}
    </section>
  )
}

/** What would come home, and what stands in its way. */
export function LandingFacts({ preview }: { preview: LandingPreview }) {
  const { conflicts, blocker, leftBehind, takenBack, failedChecks } = preview
  return (
    <>
      {conflicts.length > 0 && (
        <section className="landing-obstacle remark bad" aria-label="Conflicts">
          <TriangleAlert />
          <p className="prose">
            <b>Conflicts in</b> <Paths paths={conflicts} named={20} />. Your files stay untouched. The thread can
            resolve them in its worktree.
          </p>
        </section>
      )}
      {blocker && (
        <section className="landing-obstacle remark warn" aria-label="Not possible now">
          <TriangleAlert />
          <p className="prose">{blocker}</p>
        </section>
      )}
      {failedChecks && conflicts.length === 0 && (
        <section className="landing-obstacle remark warn" aria-label="The last try">
          <TriangleAlert />
          <p className="prose">The checks failed on the merged result last time. Nothing was changed.</p>
        </section>
      )}
      {takenBack.length > 0 && (
        <section className="landing-obstacle remark bad" aria-label="Your uncommitted work">
          <TriangleAlert />
          <p className="prose">
            <b>This discards your uncommitted work in</b> <Paths paths={takenBack} named={20} />, because the thread has
            taken it out of its copy. To keep it, choose Squash, or ask the thread to put it back.
          </p>
        </section>
      )}
      <Changes preview={preview} />
      {leftBehind.length > 0 && (
        <section className="landing-obstacle remark warn" aria-label="Left behind">
          <TriangleAlert />
          <p className="prose">
            <b>Not brought home:</b> <Paths paths={leftBehind} named={20} />. Git ignores these, and yours differ or are
            missing. The checks run with the thread’s, so copy over what the work needs.
          </p>
        </section>
      )}
    </>
  )
}
