import { writeFile } from 'node:fs/promises'
import path from 'node:path'
import type { TurnId } from '../../shared/ids.ts'
import type { Commands } from '../sandbox/commands.ts'
import { gitLayoutOf } from '../sandbox/git-guards.ts'
import { isInside } from '../sandbox/paths.ts'
import type { Granted } from '../sandbox/policy.ts'
import { auditGit } from '../git/audit.ts'

/** Audits git's files over each stretch of time in which a thread's commands could have changed them. */
export class GitWatch {
  readonly #commands: Commands
  readonly #grants: () => Granted[]
  /** The marker of the last turn's end, if it left a command running. That may have been busy since. */
  #leftRunningSince: string | null = null

  constructor(commands: Commands, grants: () => Granted[]) {
    this.#commands = commands
    this.#grants = grants
  }

  get #writable(): Granted[] {
    return this.#grants().filter(({ access }) => access === 'write')
  }

  /** Call it as a turn begins. The returned function lists what was planted since. */
  async begin(turnId: TurnId): Promise<() => Promise<string[]>> {
    const commands = this.#commands
    const layouts = this.#writable.map(gitLayoutOf)
    const guarded = layouts
      .flatMap(({ guards }) => guards)
      .filter(({ kind }) => kind === 'read-only' || kind === 'absent')
    // Beside the thread's temporary folder: out of its commands' sight, and removed with it.
    const markers = path.dirname(commands.confinement.temporary)
    async function mark(name: string): Promise<string> {
      const file = path.join(markers, name)
      await writeFile(file, name)
      return file
    }
    const before = commands.started
    const leftRunning = this.#leftRunningSince !== null
    const marker = this.#leftRunningSince ?? (await mark(`${turnId}.start`))

    return async () => {
      this.#leftRunningSince = (await commands.stillRunning()) ? await mark(`${turnId}.end`) : null
      if (commands.started === before && !leftRunning) return []
      const folders = [...this.#writable.map((grant) => grant.path), ...layouts.flatMap(({ shared }) => shared ?? [])]
      return auditGit(marker, [...new Set(folders)], (file) => guarded.some((guard) => isInside(guard.path, file)))
    }
  }
}
