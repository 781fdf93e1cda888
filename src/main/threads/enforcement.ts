import type { Rule } from '../../shared/access.ts'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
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

  /** Holds at once, for the thread's children too. */
  async setMode(id: ThreadId, changes: Partial<Pick<Thread, 'mode' | 'planning'>>): Promise<void> {
    const { store, feed, permissions } = this.#services
    const before = store.threads.get(id)
    if (before.parent) throw new Refusal('A child agent has its parent’s mode. Change it there.')
    const [was, mode] = [permissions.modeOf(before), permissions.modeOf(feed.updateThread(id, changes))]
    const confines = mode !== was && (was === 'full-access' || mode === 'read-only')
    const enforce = async (thread: Thread): Promise<void> => {
      if (thread.parent) feed.updateThread(thread.id, { mode: permissions.modeOf(thread) })
      const all = this.#threads.benches.get(thread.id)?.allCommands ?? []
      const outside = confines ? all.flatMap(({ live }) => live).filter(({ facts }) => !facts.policy) : []
      await Promise.all([
        ...all.map((commands) => commands.enforceGrants()),
        ...outside.map((command) => command.kill('revoked')),
      ])
    }
    await Promise.all(store.threads.familyOf(store.threads.get(id)).map(enforce))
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
