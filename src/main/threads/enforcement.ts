import type { Rule } from '../../shared/access.ts'
import { deniedBy } from '../access/command-rules.ts'
import type { NetworkHost } from '../access/permissions.ts'
import { readCommand } from '../shell/read.ts'
import type { ThreadRuntime } from './runtime.ts'
import type { Services } from './services.ts'
import type { Threads } from './threads.ts'

/** The gate decides what may start. This ends what is running already, when the user takes access away. */
export class Enforcement {
  readonly #services: Services
  readonly #threads: Threads

  constructor(services: Services, threads: Threads) {
    this.#services = services
    this.#threads = threads
  }

  get #runtimes(): ThreadRuntime[] {
    return [...this.#threads.runtimes.values()]
  }

  /** Ends whatever is using access that is no longer granted. */
  async grantsChanged(): Promise<void> {
    const { permissions, mcp } = this.#services
    const enforce = async ({ thread, allCommands }: ThreadRuntime): Promise<unknown> => {
      if (permissions.canRead(thread, thread.cwd)) return Promise.all(allCommands.map((each) => each.enforceGrants()))
      return Promise.all([
        this.#threads.isRunning(thread.id) && this.#threads.stop(thread.id),
        ...allCommands.map((each) => each.close()),
        mcp.release(thread.id),
      ])
    }
    await Promise.all(this.#runtimes.map(enforce))
  }

  /** Ends the running commands that the rule let through. */
  async ruleRevoked({ projectId, threadId, effect, prefix }: Rule): Promise<void> {
    if (effect === 'deny') return
    const { store } = this.#services
    const admitted = this.#runtimes
      .filter(({ thread }) => thread.projectId === projectId)
      .filter(({ thread }) => !threadId || threadId === store.threads.headOf(thread).id)
      .flatMap(({ allCommands }) => allCommands.flatMap(({ live }) => live))
      .filter(({ facts }) => facts.byRule)
    for (const command of admitted) {
      if (deniedBy(await readCommand(command.facts.text), [{ effect: 'deny', prefix }])) await command.kill('revoked')
    }
  }

  async hostRevoked(host: NetworkHost): Promise<void> {
    await Promise.all(this.#runtimes.map((runtime) => runtime.disconnect(host)))
  }
}
