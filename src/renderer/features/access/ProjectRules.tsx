import type { ProjectRules, RuleText } from '../../../shared/access.ts'
import type { ProjectId } from '../../../shared/ids.ts'
import { call } from '../../connection/engine.ts'
import { attempt } from '../../connection/problems.ts'
import { useApp } from '../../state/appState.ts'
import { Banner } from '../../ui/Banner.tsx'
import { Button } from '../../ui/Button.tsx'
import { useClickGuard } from '../../ui/clock.ts'
import { Problem } from '../../ui/Problem.tsx'
import { Literal } from '../../ui/Revealed.tsx'
import { effectWording } from './wording.ts'
import './permissions.css'

export function RuleLine({ rule }: { rule: RuleText }) {
  return (
    <span className="rule-line">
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

/** Render with the digest as key, so that a click meant for one content cannot trust the next. */
export function ConsentButtons({ own: { projectId, digest, consent, problem } }: { own: ProjectRules }) {
  const armed = useClickGuard()
  const answer = (given: boolean) => attempt(call('project/consent', { projectId, digest, given }))
  return (
    <>
      {consent !== 'refused' && (
        <Button onClick={() => answer(false)}>{consent === 'given' ? 'Stop trusting' : 'Ignore'}</Button>
      )}
      {consent !== 'given' && problem === null && (
        <Button disabled={!armed} onClick={() => answer(true)}>
          Trust these rules
        </Button>
      )}
    </>
  )
}

export const useProjectRules = (id: ProjectId) =>
  useApp(({ permissions }) => permissions.projectRules.find(({ projectId }) => projectId === id))

export function ProjectRulesBanner({ projectId }: { projectId: ProjectId }) {
  const own = useProjectRules(projectId)
  if (own?.consent !== 'waiting') return null
  return (
    <Banner tone="warn" title="This project has its own rules" actions={<ConsentButtons key={own.digest} own={own} />}>
      They are in <Literal text={own.file} /> and count only once you trust them.
      {own.rules.length > 3 && ` There are ${own.rules.length}: read to the end.`}
      <RuleList own={own} />
    </Banner>
  )
}
