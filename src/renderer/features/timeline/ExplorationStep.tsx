import { BookOpen, FileText, ListTree, type LucideIcon, Plug, Search } from 'lucide-react'
import type { BodyOf, ItemStatus } from '../../../shared/items.ts'
import { Literal } from '../../ui/Revealed.tsx'
import { FileLink } from '../../ui/text/FileLink.tsx'
import { Progress, Step } from './Step.tsx'

type Exploration = BodyOf<'exploration'>

const actions: Record<Exploration['action'], { did: string; failed: string; icon: LucideIcon }> = {
  read: { did: 'Read', failed: 'Could not read', icon: FileText },
  search: { did: 'Searched for', failed: 'Could not search for', icon: Search },
  outline: { did: 'Outlined', failed: 'Could not outline', icon: ListTree },
  skill: { did: 'Used the skill', failed: 'Could not load the skill', icon: BookOpen },
  tools: { did: 'Looked for tools:', failed: 'Could not look for tools:', icon: Plug },
  resource: { did: 'Read the resource', failed: 'Could not read the resource', icon: Plug },
}

export function ExplorationStep({ body, status }: { body: Exploration; status: ItemStatus }) {
  const action = actions[body.action]
  const failed = status === 'failed'
  const subject = <Literal text={body.subject} clip />
  return (
    <Step
      label="Exploration"
      failed={failed}
      icon={<Progress status={status} done={action.icon} />}
      summary={
        <span className="row soft step-words">
          <span className="step-mark">{failed ? action.failed : action.did}</span>{' '}
          {body.file && !failed ? <FileLink target={body.file}>{subject}</FileLink> : subject}
        </span>
      }
      aside={body.outcome}
      details={failed && <p className="soft prose">{body.outcome}</p>}
    />
  )
}
