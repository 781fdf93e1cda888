import { Globe } from 'lucide-react'
import { counted } from '../../ui/numbers.ts'
import { Literal } from '../../ui/Revealed.tsx'
import { Sources, WebLink } from '../../ui/text/WebLink.tsx'
import { Progress, Step, type StepProps } from './Step.tsx'

export function WebSearchStep({ body: { query, sources }, status }: StepProps<'web_search'>) {
  const found = sources.length > 0
  return (
    <Step
      label="Web search"
      failed={status === 'failed'}
      icon={<Progress status={status} done={Globe} />}
      summary={
        <span className="soft clip">
          {status === 'in_progress' ? 'Searching' : 'Searched'} the web{query && ` for “${query}”`}
        </span>
      }
      aside={found ? counted(sources.length, 'source') : status === 'failed' && 'failed'}
      details={found && <Sources sources={sources} />}
    />
  )
}

export function WebFetchStep({ body: { url, title, outcome }, status }: StepProps<'web_fetch'>) {
  const verb = {
    in_progress: 'Fetching',
    completed: 'Fetched',
    failed: 'Could not fetch',
    interrupted: 'Did not fetch',
  }
  return (
    <Step
      label="Web page"
      failed={status === 'failed'}
      icon={<Progress status={status} done={Globe} />}
      summary={
        <span className="soft clip">
          {verb[status]} <Literal text={url} clip />
        </span>
      }
      aside={status !== 'failed' && outcome}
      details={
        <p className="prose">
          <WebLink url={url}>{title || url}</WebLink> {status !== 'failed' && <span className="soft">{outcome}</span>}
        </p>
      }
    >
      {status === 'failed' && <small className="step-caveat bad prose">{outcome}</small>}
    </Step>
  )
}
