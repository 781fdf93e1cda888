import type { Rule } from '../../shared/access.ts'
import { deniedBy } from '../access/command-rules.ts'
import type { NetworkHost, Permissions } from '../access/permissions.ts'
import type { McpServers } from '../mcp/servers.ts'
import { readCommand } from '../shell/read.ts'
import type { Store } from '../store/store.ts'
import type { ThreadRuntime } from './runtime.ts'
import type { Threads } from './threads.ts'

interface Needs {
  store: Store
  permissions: Permissions
  mcp: McpServers
  threads: Threads
}

/** The gate decides what may start. This ends what is running already, when the user takes access away. */
export class Enforcement {
  readonly #needs: Needs

  constructor(needs: Needs) {
    this.#needs = needs
  }

  get #runtimes(): ThreadRuntime[] {
    return [...this.#needs.threads.runtimes.values()]
  }

  /** Ends whatever is using access that is no longer granted. */
  async grantsChanged(): Promise<void> {
    const { permissions, mcp } = this.#needs
    const enforce = async ({ thread, allCommands }: ThreadRuntime): Promise<unknown> => {
      if (permissions.canRead(thread, thread.cwd)) return Promise.all(allCommands.map((each) => each.enforceGrants()))
      return Promise.all([
        this.#needs.threads.isRunning(thread.id) && this.#needs.threads.stop(thread.id),
        ...allCommands.map((each) => each.close()),
        mcp.release(thread.id),
      ])
    }
    await Promise.all(this.#runtimes.map(enforce))
  }

  /** Ends the running commands that the rule let through. */
  async ruleRevoked({ projectId, threadId, effect, prefix }: Rule): Promise<void> {
    if (effect === 'deny') return
    const { store } = this.#needs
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
