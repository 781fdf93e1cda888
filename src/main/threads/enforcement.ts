import type { Rule } from '../../shared/access.ts'
import type { Host } from '../access/permissions.ts'
import { readCommand } from '../access/shell/read.ts'
import { deniedBy } from '../access/shell/rules.ts'
import type { Services } from './services.ts'
import type { Threads } from './threads.ts'
import type { Workbench } from './workbench.ts'

/** The gate decides what may start. This ends what is running already, when the user takes access away. */
export class Enforcement {
  readonly #services: Services
  readonly #threads: Threads

  constructor(services: Services, threads: Threads) {
    this.#services = services
    this.#threads = threads
  }

  get #benches(): Workbench[] {
    return [...this.#threads.benches.values()]
  }

  /** Ends whatever is using access that is no longer granted. */
  async grantsChanged(): Promise<void> {
    const { permissions, mcp } = this.#services
    const enforce = async ({ thread, allCommands }: Workbench): Promise<unknown> => {
      if (permissions.canRead(thread, thread.cwd)) return Promise.all(allCommands.map((each) => each.enforceGrants()))
      return Promise.all([
        this.#threads.isRunning(thread.id) && this.#threads.stop(thread.id),
        ...allCommands.map((each) => each.close()),
        mcp.release(thread.id),
      ])
    }
    await Promise.all(this.#benches.map(enforce))
  }

  /** Ends the running commands that the rule let through. */
  async ruleRevoked({ projectId, threadId, effect, prefix }: Rule): Promise<void> {
    if (effect === 'deny') return
    const { store } = this.#services
    const admitted = this.#benches
      .filter(({ thread }) => thread.projectId === projectId)
      .filter(({ thread }) => !threadId || threadId === store.threads.headOf(thread).id)
      .flatMap(({ allCommands }) => allCommands.flatMap(({ live }) => live))
      .filter(({ facts }) => facts.byRule)
    for (const command of admitted) {
      if (deniedBy(await readCommand(command.facts.text), [{ effect: 'deny', prefix }])) await command.kill('revoked')
    }
  }

  async hostRevoked(host: Host): Promise<void> {
    await Promise.all(this.#benches.map((bench) => bench.disconnect(host)))
  }
}
