import { ShieldCheck, ShieldQuestionMark } from 'lucide-react'
import type { Thread } from '../../../shared/threads.ts'
import type { LandingPreview } from '../../../shared/worktrees.ts'
import { Paths } from '../../ui/Paths.tsx'
import { Loading } from '../../ui/Spinner.tsx'
import { VerdictLine } from '../receipts/index.ts'

interface Props {
  thread: Thread
  checks: LandingPreview['checks']
  /** The work would come home without its checks. */
  anyway: boolean
}

/** The thread's verdict, and the checks that stand between its work and the user's files. */
export function LandingChecks({ thread: { checking, receipt }, checks, anyway }: Props) {
  const required = checks.filter((check) => check.required)
  return (
    <section className="landing-checks" aria-label="Checks">
      {checking ? (
        <Loading>The thread’s checks are still running</Loading>
      ) : (
        receipt && <VerdictLine standing={{ ...receipt, present: true }} />
      )}
      {checks.length > 0 ? (
        <p className="remark">
          {anyway ? <ShieldQuestionMark className="soft" /> : <ShieldCheck className="soft" />}
          <span className="prose">
            <Paths paths={(required.length > 0 ? required : checks).map(({ command }) => command)} />{' '}
            <span className="soft">
              {anyway
                ? 'will not run on the merged result, since no check is required.'
                : required.length > 0
                  ? 'must pass on the merged result before anything of yours changes.'
                  : 'will run on the merged result first. If that fails, nothing of yours changes.'}
            </span>
          </span>
        </p>
      ) : (
        <p className="remark soft">
          <ShieldQuestionMark />
          There is no check, so the merged result is not tested first.
        </p>
      )}
    </section>
  )
}
