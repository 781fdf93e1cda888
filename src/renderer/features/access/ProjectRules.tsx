import type { ProjectRules, RuleText } from '../../../shared/access.ts'
import type { ProjectId } from '../../../shared/ids.ts'
import { showFailure, call } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { Button } from '../../ui/Button.tsx'
import { useClickGuard } from '../../ui/clock.ts'
import { Literal } from '../../ui/Literal.tsx'
import { Banner, Problem } from '../../ui/Status.tsx'
import { effectWording } from './wording.ts'
import './access.css'

export function RuleLine({ rule }: { rule: RuleText }) {
  return (
    <span className="rule-line plain">
      <span className={rule.effect === 'allow-outside' ? 'warn' : 'soft'}>{effectWording[rule.effect]}</span>{' '}
      <Literal text={rule.prefix} />
    </span>
  )
}

export function RuleList({ own }: { own: ProjectRules }) {
  return (
    <>
      <Problem message={own.problem} />
      <ul className="rule-list">
        {own.rules.map((rule, index) => (
          <li key={index}>
            <RuleLine rule={rule} />
          </li>
        ))}
      </ul>
    </>
  )
}

interface ConsentProps {
  /** Ends "Trust …". Null for what cannot be trusted as it is. */
  what: string | null
  consent: ProjectRules['consent']
  onAnswer: (given: boolean) => Promise<void>
}

/** Render with the digest as key, so that a click meant for one content cannot trust the next. */
export function ConsentButtons({ what, consent, onAnswer }: ConsentProps) {
  const armed = useClickGuard()
  const answer = (given: boolean) => showFailure(onAnswer(given))
  return (
    <>
      {consent !== 'refused' && (
        <Button onClick={() => answer(false)}>{consent === 'given' ? 'Stop trusting' : 'Ignore'}</Button>
      )}
      {consent !== 'given' && what && (
        <Button disabled={!armed} onClick={() => answer(true)}>
          Trust {what}
        </Button>
      )}
    </>
  )
}

export function RulesConsent({ own: { projectId, digest, consent, problem } }: { own: ProjectRules }) {
  const answer = (given: boolean) => call('project/consent', { projectId, digest, given })
  return (
    <ConsentButtons key={digest} what={problem === null ? 'these rules' : null} consent={consent} onAnswer={answer} />
  )
}

export const useProjectRules = (id: ProjectId) =>
  useApp(({ permissions }) => permissions.projectRules.find(({ projectId }) => projectId === id))

export function ProjectRulesBanner({ projectId }: { projectId: ProjectId }) {
  const own = useProjectRules(projectId)
  if (own?.consent !== 'waiting') return null
  return (
    <Banner tone="warn" title="This project has its own rules" actions={<RulesConsent own={own} />}>
      They are in <Literal text={own.file} /> and count only once you trust them.
      {own.rules.length > 3 && ` There are ${own.rules.length}: read to the end.`}
      <RuleList own={own} />
    </Banner>
  )
}
