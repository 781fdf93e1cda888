import type { ApprovalRequest, Mode, RuleText, SandboxStatus } from '../../shared/access.ts'
import { describeDestruction, findDestruction } from '../shell/destructive.ts'
import { readCommand } from '../shell/read.ts'
import { deniedBy, isAllowed, proposeRules } from './command-rules.ts'

type CommandQuestion = Extract<ApprovalRequest, { kind: 'command' }>

export interface WantedCommand {
  command: string
  cwd: string
  escalate: boolean
  reason: string | null
}

export interface Circumstances {
  mode: Mode
  rules: RuleText[]
  /** Ask also where the mode is read-only for now. */
  asks?: boolean
  sandbox: SandboxStatus
  /** The folders whose loss would hurt. */
  roots: string[]
  home: string
  canEnter: (path: string) => Promise<boolean>
}

export type Ruling =
  | { action: 'run'; sandboxed: boolean }
  | { action: 'ask' | 'allowed-by-rule'; question: CommandQuestion }
  | { action: 'denied-by-rule'; question: CommandQuestion; rule: RuleText }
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
  const question: CommandQuestion = {
    kind: 'command',
    command,
    cwd,
    cause,
    sandboxed,
    warning,
    reason,
    proposedRules: [],
  }

  const rule = deniedBy(read, rules)
  if (rule) return { action: 'denied-by-rule', question, rule }
  if (mode === 'full-access') return { action: 'run', sandboxed }
  if (mode === 'read-only' && sandbox.state === 'on') {
    if (!sandboxed)
      return { action: 'refuse', why: 'this thread is in read-only mode, so no command can leave the sandbox.' }
    if (!asks) return { action: 'run', sandboxed }
  }

  const destruction = findDestruction(read, { cwd, roots, home })
  if (destruction) {
    const partly = sandboxed && destruction.deletesRepository && !destruction.ifCdFails
    const harm = describeDestruction(destruction) + (partly ? GUARDS_REMAIN : '')
    return { action: 'ask', question: { ...question, cause: 'destructive', warning: harm } }
  }
  if (mode === 'auto' && sandboxed) return { action: 'run', sandboxed }
  // Without a sandbox nothing else holds a read-only thread to its word.
  if (mode === 'read-only' && !sandboxed) return { action: 'ask', question }
  if (await isAllowed(read, rules, { outside: !sandboxed, cwd, canEnter }))
    return { action: 'allowed-by-rule', question }
  return { action: 'ask', question: { ...question, proposedRules: proposeRules(read) } }
}
