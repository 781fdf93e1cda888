import type { Scope } from '../../shared/access.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Run } from '../sandbox/command.ts'
import type { Target } from '../sandbox/network/route.ts'
import type { Approver } from './gate.ts'
import { sameHost, type NetworkHost, type Permissions } from './permissions.ts'

type Question = { host: NetworkHost; allowed: Promise<boolean> }

const about = (target: NetworkHost, questions: Set<Question>): Question | undefined =>
  [...questions].find(({ host }) => sameHost(host, target))

/** Returns how far the user allowed it, or null. */
async function ask({ host, port, reach, address }: Target, command: Run, approver: Approver): Promise<Scope | null> {
  // Recorded first, since a client may give up and exit while the question is open.
  command.refusedHosts.add(`${host}:${port}`)
  const decision = await approver
    .ask({ kind: 'host', host, port, reach, address, command: command.facts.text }, command.gone)
    .catch(() => null)
  if (decision?.verdict === 'deny' && decision.message) command.denialMessages.push(decision.message)
  if (decision?.verdict !== 'allow') return null
  command.refusedHosts.delete(`${host}:${port}`)
  return decision.scope
}

/** Decides which hosts a thread's commands reach. An install opens many connections, and gets one question. */
export class HostGate {
  readonly #permissions: Permissions
  readonly #thread: () => Thread
  readonly #answers = new WeakMap<Run, Set<Question>>()
  readonly #open = new Set<Question>()

  constructor(permissions: Permissions, thread: () => Thread) {
    this.#permissions = permissions
    this.#thread = thread
  }

  allows(target: NetworkHost): boolean {
    return this.#permissions.allowsHost(this.#thread(), target)
  }

  async admit(target: Target, command: Run, approver: Approver): Promise<boolean> {
    if (this.allows(target)) return true
    const answers = this.#answers.get(command) ?? new Set()
    this.#answers.set(command, answers)
    const earlier = about(target, answers)
    if (earlier) return earlier.allowed
    // The answer to another command's question may cover this one too.
    const open = about(target, this.#open)
    if (open) return open.allowed.then(() => this.admit(target, command, approver))

    const question: Question = {
      host: target,
      allowed: ask(target, command, approver).then((scope) => {
        this.#open.delete(question)
        // What was saved must stop working when it is revoked.
        if (scope && scope !== 'once') answers.delete(question)
        return scope !== null
      }),
    }
    answers.add(question)
    this.#open.add(question)
    return question.allowed
  }
}
