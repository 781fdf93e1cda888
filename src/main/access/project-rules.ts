import { hash } from 'node:crypto'
import { existsSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import { RuleText, type ProjectRules } from '../../shared/access.ts'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { Project } from '../../shared/threads.ts'
import type { Store } from '../store/store.ts'
import { readProjectFile } from '../system/real-path.ts'
import { parseToml, textOf } from '../system/text.ts'
import { normalizePrefix } from './command-rules.ts'

const SUBJECT = 'rules'
const MAX_BYTES = 64 * 1024

const prefixes = z.array(z.string()).default([])
const RulesFile = z.strictObject({ allow: prefixes, allow_outside: prefixes, deny: prefixes })

async function readRules(project: Project, file: string): Promise<RuleText[]> {
  const text = textOf(await readProjectFile(project.path, file, MAX_BYTES))
  const { allow, allow_outside: outside, deny } = parseToml(file, text, RulesFile)
  const ruleOf = (effect: RuleText['effect']) => (prefix: string) =>
    normalizePrefix(prefix).then(
      (normal) => ({ effect, prefix: normal }),
      (error) => Promise.reject(new Refusal(`${file}: ${JSON.stringify(prefix)}: ${messageOf(error)}`)),
    )
  return Promise.all([
    ...allow.map(ruleOf('allow')),
    ...outside.map(ruleOf('allow-outside')),
    ...deny.map(ruleOf('deny')),
  ])
}

/** The project's own rules as its folder holds them now, or null if it has none. */
export async function findProjectRules(store: Store, project: Project): Promise<ProjectRules | null> {
  const file = path.join(project.path, '.warrant', 'rules.toml')
  if (!existsSync(file)) return null
  const found = await readRules(project, file).then(
    (rules) => ({ rules, problem: null }),
    (error: unknown) => ({ rules: [], problem: messageOf(error) }),
  )
  const digest = hash('sha256', JSON.stringify(found))
  const answer = store.consents.get(project.id, SUBJECT)
  const consent = answer?.digest !== digest ? 'waiting' : answer.given ? 'given' : 'refused'
  return { projectId: project.id, file, digest, ...found, consent }
}

export async function answerProjectRules(store: Store, project: Project, digest: string, given: boolean) {
  const found = await findProjectRules(store, project)
  if (found?.digest !== digest)
    throw new Refusal('The project’s rules changed while you were reading them. Look again.')
  if (given && found.problem) throw new Refusal(found.problem)
  store.consents.save(project.id, SUBJECT, { digest, given, content: JSON.stringify(found.rules) })
}

/** The agent can edit the file, so the deny rules that the user accepted hold until the user answers again. */
export function rulesInForce(store: Store, project: Project, found: ProjectRules | null): RuleText[] {
  if (found?.consent === 'given') return found.rules
  const answer = store.consents.get(project.id, SUBJECT)
  const accepted = answer?.given ? z.array(RuleText).parse(JSON.parse(answer.content)) : []
  return accepted.filter(({ effect }) => effect === 'deny')
}
