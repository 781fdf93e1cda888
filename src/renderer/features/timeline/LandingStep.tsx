import { GitMerge } from 'lucide-react'
import type { BodyOf, ItemStatus } from '../../../shared/items.ts'
import { counted } from '../../ui/numbers.ts'
import { Literal } from '../../ui/Revealed.tsx'
import { FileLink } from '../../ui/text/FileLink.tsx'
import { Progress, Step } from './Step.tsx'

type Landing = BodyOf<'landing'>

function Outcome({ method, branch, child }: Landing) {
  if (child) return `Took in the work of “${child.title}”`
  if (method === 'apply' || branch === null) return 'Applied to the project as uncommitted changes'
  return (
    <>
      {method === 'merge' ? 'Merged' : 'Squashed'} into <Literal text={branch} />
    </>
  )
}

export function LandingStep({ body, status }: { body: Landing; status: ItemStatus }) {
  const { paths, revision } = body
  const unfinished = status === 'in_progress' ? 'Bringing the work home' : 'The work was not brought home'
  return (
    <Step
      label="Landing"
      failed={status === 'failed'}
      icon={<Progress status={status} done={GitMerge} />}
      summary={<span className="clip">{status === 'completed' ? <Outcome {...body} /> : unfinished}</span>}
      aside={[counted(paths.length, 'file'), revision].filter(Boolean).join(' · ')}
      details={
        paths.length > 0 && (
          <ul className="receipt-text" aria-label="Files">
            {paths.map((path) => (
              <li key={path}>
                <FileLink target={{ path, line: 1 }}>
                  <Literal text={path} />
                </FileLink>
              </li>
            ))}
          </ul>
        )
      }
    />
  )
}
