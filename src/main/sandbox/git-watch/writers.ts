import { watch } from 'node:fs'
import path from 'node:path'
import { mayMatterToGit, type Finding } from '../../git/audit.ts'
import { attempt } from '../../system/attempt.ts'
import { statOf } from '../../system/disk.ts'
import { ancestorsOf, isInside } from '../../system/paths.ts'
import type { Policy } from '../backend.ts'
import type { Run } from '../command.ts'
import { accessTo } from '../policy.ts'

/** A file's times come from a clock that lags by up to this. */
export const CLOCK_LAG_MS = 10
/** A write that raced with the user's own is heard of within this. */
const SETTLE_MS = 50

/** The time in which one command or program was alive. */
interface Lifetime {
  /** Null outside the sandbox. */
  policy: Policy | null
  terminal: { outlived: boolean } | undefined
  from: number
  exitedAt: number
  goneAt: number
  /** How often each guarded config has changed since it was first replaced, that time included. */
  changes: Map<string, number>
}

export type Writer = 'agent' | 'unclear' | 'user'

function couldWrite({ exposures, guards }: Policy, changes: Lifetime['changes'], file: string): boolean {
  const guard = guards.findLast(({ kind, path: guarded }) => kind !== 'pinned' && isInside(guarded, file))
  // A guard is lost with its file. Only the user can replace that, so just the first change is surely theirs.
  const open = !guard || guard.kind === 'reopened' || (changes.get(file) ?? 0) > 1
  return open && accessTo(exposures, file) === 'write'
}

const identityOf = ({ ino, birthtimeMs }: Finding['stats']): string => `${ino} ${birthtimeMs}`

/** Tells who changed one of git's files, from its change time, which cannot be set back, and from what ran then. */
export class Writers {
  #lifetimes: Lifetime[] = []
  readonly #patched = new Set<string>()
  /** So that a patched file is known after its folder was moved. */
  readonly #patchedIdentities = new Set<string>()

  /** Whether anything of the agent's has been at work since `forget`. */
  get any(): boolean {
    return this.#lifetimes.length > 0 || this.#patched.size > 0
  }

  /** `onReplaced`: the user has just replaced a config that this run could not write until now. */
  follow(run: Run, from: number, onReplaced: () => void): void {
    const [{ policy }, { terminal }] = [run.facts, run]
    const lifetime: Lifetime = { policy, terminal, from, exitedAt: Infinity, goneAt: Infinity, changes: new Map() }
    this.#lifetimes.push(lifetime)
    const configs = (policy?.guards ?? []).filter((guard) => path.basename(guard.path) === 'config')
    const watchers = configs.flatMap(({ path: config }) => {
      const heard = (event: string, name: string | null): void => {
        const before = lifetime.changes.get(config) ?? 0
        if (name !== 'config' || (before === 0 && event !== 'rename')) return
        lifetime.changes.set(config, before + 1)
        if (before === 0) setTimeout(onReplaced, SETTLE_MS).unref()
      }
      return attempt(() => watch(path.dirname(config), { persistent: false }, heard).on('error', () => {})) ?? []
    })
    void run.exited?.then(() => (lifetime.exitedAt = Date.now() + 1))
    run.gone.addEventListener('abort', () => {
      lifetime.goneAt = Date.now() + 1
      // A long turn must not hold on to every command's buffers.
      lifetime.terminal = terminal && { outlived: terminal.outlived }
      for (const watcher of watchers) watcher.close()
    })
  }

  patching(files: string[]): void {
    for (const file of files) this.#patched.add(file)
  }

  /** Call before a command starts. */
  recordPatched(): void {
    for (const file of this.#patched) {
      const stats = mayMatterToGit(file) && statOf(file)
      if (stats) this.#patchedIdentities.add(identityOf(stats))
    }
  }

  /**
   * For a file that is new to git since `lookedAt`. If it is older than that, it came by a change to a folder around it.
   * Only what was written after `watchedSince` can surely be the agent's: between turns the user is at work.
   */
  of({ file, stats }: Finding, gitFolder: string, lookedAt: number, watchedSince: number): Writer {
    const patched = [...this.#patched].some((each) => each === file || isInside(gitFolder, each))
    if (patched || this.#patchedIdentities.has(identityOf(stats))) return 'agent'
    const around = [path.join(gitFolder, 'HEAD'), ...ancestorsOf(file)]
    const changed = stats.ctimeMs >= lookedAt ? [file] : around
    const writers = changed.flatMap((each): Writer[] => {
      const at = statOf(each)?.ctimeMs ?? 0
      const alive = this.#lifetimes.filter(({ from, goneAt }) => from - CLOCK_LAG_MS <= at && at <= goneAt)
      const busy = alive.filter(({ terminal, exitedAt }) => at <= exitedAt || terminal?.outlived)
      // The user let that one leave the sandbox.
      if (busy.at(-1)?.policy === null) return []
      const able = ({ policy, changes }: Lifetime): boolean => policy !== null && couldWrite(policy, changes, file)
      if (busy.some(able) && at >= watchedSince - CLOCK_LAG_MS) return ['agent']
      // Just after its exit, a command may or may not have left something running.
      return alive.some(able) ? ['unclear'] : []
    })
    return writers.includes('agent') ? 'agent' : (writers[0] ?? 'user')
  }

  /** Of all that had ended by this time. */
  forget(time: number): void {
    this.#lifetimes = this.#lifetimes.filter(({ goneAt }) => goneAt > time)
    this.#patched.clear()
    this.#patchedIdentities.clear()
  }
}
