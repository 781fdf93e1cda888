import type { Thread } from '../../shared/threads.ts'
import type { Command } from '../sandbox/command.ts'
import type { Target } from '../sandbox/network/proxy.ts'
import type { Approver } from './gate.ts'
import { sameHost, type Host, type Permissions } from './permissions.ts'

/** Decides which hosts a thread's commands reach. An install opens many connections, and gets one question. */
export class HostGate {
  readonly #permissions: Permissions
  readonly #thread: () => Thread
  readonly #answers = new WeakMap<Command, Set<{ host: Host; allowed: Promise<boolean> }>>()

  constructor(permissions: Permissions, thread: () => Thread) {
    this.#permissions = permissions
    this.#thread = thread
  }

  allows(target: Host): boolean {
    return this.#permissions.hostsOf(this.#thread()).some((host) => sameHost(host, target))
  }

  async admit(target: Target, command: Command, approver: Approver): Promise<boolean> {
    if (this.allows(target)) return true
    const answers = this.#answers.get(command) ?? new Set()
    this.#answers.set(command, answers)
    const earlier = [...answers].find(({ host }) => sameHost(host, target))
    if (earlier) return earlier.allowed

    const { host, port, reach, address } = target
    const asked = approver.ask({ kind: 'host', host, port, reach, address, command: command.facts.text }, command.gone)
    const answer = {
      host: target,
      allowed: asked.then(
        (decision) => {
          // What was saved must stop working when it is revoked.
          if (decision?.verdict === 'allow' && decision.scope !== 'once') answers.delete(answer)
          return decision?.verdict === 'allow'
        },
        () => false,
      ),
    }
    answers.add(answer)
    return answer.allowed
  }
}
