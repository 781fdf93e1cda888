import type { ApprovalRequest, Mode, RuleText, SandboxStatus } from '../../shared/access.ts'
import type { AllowedBy } from '../../shared/items.ts'
import { describeDestruction, findDestruction } from '../shell/destructive.ts'
import { readCommand } from '../shell/read.ts'
import { deniedBy, isAllowed, proposeRules } from './command-rules.ts'

type CommandQuestion = Extract<ApprovalRequest, { kind: 'command' }>

export interface WantedCommand extends Pick<CommandQuestion, 'command' | 'cwd' | 'reason'> {
  escalate: boolean
}

interface Circumstances {
  mode: Mode
  rules: RuleText[]
  /** Ask also where the mode is read-only for now. */
  asks: boolean
  sandbox: SandboxStatus
  /** The folders whose loss would hurt. */
  roots: string[]
  home: string
  canEnter: (path: string) => Promise<boolean>
}

type Ruling =
  /** Where it is allowed by the user, the question is still to be asked. */
  | { action: 'run'; allowedBy: AllowedBy; question: CommandQuestion }
  | { action: 'deny'; rule: RuleText; question: CommandQuestion }
  | { action: 'refuse'; why: string }

const GUARDS_REMAIN = " In the sandbox git's config and hooks would remain, as a broken repository."

/** The one place that decides whether a command runs, where, and whether the user is asked. */
export async function ruleOn(wanted: WantedCommand, circumstances: Circumstances): Promise<Ruling> {
  const { command, cwd, escalate, reason } = wanted
  const { mode, asks, rules, sandbox, roots, home, canEnter } = circumstances
  const read = await readCommand(command)
  const sandboxed = mode !== 'full-access' && sandbox.state === 'on' && !escalate
  const cause = sandbox.state === 'off' ? 'no-sandbox' : escalate ? 'escalation' : 'mode'
  const warning = sandbox.state === 'off' ? sandbox.cause : null
  const shown = { command, cwd, cause, sandboxed, warning, reason } as const
  const question: CommandQuestion = { kind: 'command', ...shown, proposedRules: [] }
  const run = (allowedBy: AllowedBy, changes?: Partial<CommandQuestion>) =>
    ({ action: 'run', allowedBy, question: { ...question, ...changes } }) as const

  const rule = deniedBy(read, rules)
  if (rule) return { action: 'deny', question, rule }
  if (mode === 'full-access') return run('mode')
  if (mode === 'read-only' && sandbox.state === 'on') {
    if (!sandboxed)
      return { action: 'refuse', why: 'this thread is in read-only mode, so no command can leave the sandbox.' }
    if (!asks) return run('mode')
  }

  const destruction = findDestruction(read, { cwd, roots, home })
  if (destruction) {
    const partly = sandboxed && destruction.deletesRepository && !destruction.ifCdFails
    const harm = describeDestruction(destruction) + (partly ? GUARDS_REMAIN : '')
    return run('user', { cause: 'destructive', warning: harm })
  }
  if (mode === 'auto' && sandboxed) return run('mode')
  // Without a sandbox nothing else holds a read-only thread to its word.
  if (mode === 'read-only' && !sandboxed) return run('user')
  if (await isAllowed(read, rules, { outside: !sandboxed, cwd, canEnter })) return run('rule')
  return run('user', { proposedRules: proposeRules(read) })
}
