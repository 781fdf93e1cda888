import { narrowed, type Rule, type Mode, type ModeLimit } from '../../shared/access.ts'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import { deniedBy } from '../access/command-rules.ts'
import { modeIn } from '../access/lineage.ts'
import type { Permissions, NetworkHost } from '../access/permissions.ts'
import { modeLimitOf } from '../access/restrictions.ts'
import { covers } from '../sandbox/policy.ts'
import { readCommand } from '../shell/read.ts'
import type { Store } from '../store/store.ts'
import type { ThreadRuntime } from './runtime.ts'

// The gate decides what may start. This ends what is running already, when the user takes access away.

type Runtimes = ReadonlyMap<ThreadId, ThreadRuntime>
type ModeChange = Partial<Pick<Thread, 'mode' | 'planning'>>

/** Commands outside the sandbox cannot go on after such a change. */
const confines = (was: Mode, mode: Mode): boolean => mode !== was && (was === 'full-access' || mode === 'read-only')

/** `stopTurn` stops a thread's turn, if it has one running here. */
export function createEnforcement(
  store: Store,
  permissions: Permissions,
  runtimes: Runtimes,
  stopTurn: (id: ThreadId) => unknown,
) {
  /** Ends whatever is using access that is no longer granted. */
  async function grantsChanged(): Promise<void> {
    async function enforce(runtime: ThreadRuntime): Promise<unknown> {
      const { thread, allCommands } = runtime
      if (permissions.canRead(thread, thread.cwd)) return Promise.all(allCommands.map((each) => each.enforceGrants()))
      return Promise.all([stopTurn(thread.id), ...allCommands.map((each) => each.close()), runtime.releaseServers()])
    }
    await Promise.all([...runtimes.values()].map(enforce))
  }

  /** Ends the running commands that the rule let through. */
  async function ruleRevoked({ projectId, threadId, effect, prefix }: Rule): Promise<void> {
    if (effect === 'deny') return
    const admitted = [...runtimes.values()]
      .filter(({ thread }) => thread.projectId === projectId)
      .filter(({ thread }) => !threadId || threadId === store.threads.headOf(thread).id)
      .flatMap(({ allCommands }) => allCommands.flatMap(({ live }) => live))
      .filter(({ facts }) => facts.byRule)
    for (const command of admitted) {
      if (deniedBy(await readCommand(command.facts.text), [{ effect: 'deny', prefix }])) await command.kill('revoked')
    }
  }

  async function hostRevoked(host: NetworkHost): Promise<void> {
    await Promise.all([...runtimes.values()].map((runtime) => runtime.disconnect(host)))
  }

  /** The running commands, of the thread and its children, that `setMode` would end. */
  async function endedByMode(id: ThreadId, change: ModeChange): Promise<string[]> {
    const head = store.threads.get(id)
    const mode = modeIn([{ ...head, ...change }])
    if (!confines(permissions.modeOf(head), mode)) return []
    const ended: string[] = []
    for (const thread of store.threads.familyOf(head)) {
      const reading = permissions.grantsOf(thread).map((grant) => ({ ...grant, access: 'read' as const }))
      for (const commands of runtimes.get(thread.id)?.allCommands ?? []) {
        if (!(await commands.stillRunning())) continue
        const all = mode === 'read-only' && (await commands.threadSandbox.exceeds(reading))
        ended.push(...commands.live.filter(({ facts }) => all || !facts.policy).map(({ facts }) => facts.text))
      }
    }
    return ended
  }

  /** Holds at once, for the thread's children too. */
  async function setMode(id: ThreadId, change: ModeChange): Promise<void> {
    const before = store.threads.get(id)
    if (before.parent) throw new Refusal('A child agent has its parent’s mode. Change it there.')
    const confined = confines(permissions.modeOf(before), permissions.modeOf(store.threads.update(id, change)))
    async function enforce(thread: Thread): Promise<void> {
      if (thread.parent) store.threads.update(thread.id, { mode: permissions.modeOf(thread) })
      const all = runtimes.get(thread.id)?.allCommands ?? []
      const outside = confined ? all.flatMap(({ live }) => live).filter(({ facts }) => !facts.policy) : []
      await Promise.all([...all.map((each) => each.enforceGrants()), ...outside.map((each) => each.kill('revoked'))])
    }
    await Promise.all(store.threads.familyOf(store.threads.get(id)).map(enforce))
  }

  async function limitOf(thread: Thread): Promise<ModeLimit | null> {
    const project = store.projects.get(thread.projectId)
    const isGranted = covers(permissions.heldBy(thread), { path: project.path, access: 'read' })
    return modeLimitOf(await permissions.restrictions.read(project, isGranted))
  }

  /** Reads the settings afresh, and narrows the mode to what they allow. Throws if they cannot be held to. */
  async function holdToSettings(id: ThreadId): Promise<void> {
    const limit = await limitOf(store.threads.get(id))
    const head = store.threads.headOf(store.threads.get(id))
    if (narrowed(head.mode, limit) !== head.mode) await setMode(head.id, { mode: narrowed(head.mode, limit) })
  }

  /** A new thread shows the mode that it will run in. A fault in the settings is left to its first turn. */
  async function asSettingsAllow({ id }: Thread): Promise<Thread> {
    await holdToSettings(id).catch(() => {})
    return store.threads.get(id)
  }

  /** The user's choice. A narrower mode is never held up by the settings. */
  async function chooseMode(id: ThreadId, mode: Mode): Promise<void> {
    const thread = store.threads.get(id)
    const limit = narrowed(mode, { mode: thread.mode, cause: '' }) === mode ? null : await limitOf(thread)
    if (limit && narrowed(mode, limit) !== mode) throw new Refusal(`That mode is ruled out by ${limit.cause}.`)
    await setMode(id, { mode })
  }

  /** For a message that waited. Nobody may be looking by now, so it never ends a command. */
  async function startPlanning(id: ThreadId): Promise<void> {
    const [running] = await endedByMode(id, { planning: true })
    if (running) throw new Refusal(`Plan mode would end a command that is still running: ${running.slice(0, 200)}`)
    await setMode(id, { planning: true })
  }

  return {
    ...{ grantsChanged, ruleRevoked, hostRevoked, endedByMode, setMode, startPlanning },
    ...{ holdToSettings, asSettingsAllow, chooseMode },
  }
}
