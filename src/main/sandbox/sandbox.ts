import { execFile } from 'node:child_process'
import { mkdtemp } from 'node:fs/promises'
import path from 'node:path'
import { promisify } from 'node:util'
import type { SandboxStatus } from '../../shared/access.ts'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { GitSettings } from '../git/settings.ts'
import type { Environment } from '../system/environment.ts'
import { bash } from '../system/programs.ts'
import { Supervisor } from '../system/supervisor.ts'
import { Terminals } from '../terminals/terminals.ts'
import type { Backend } from './backend.ts'
import { bubblewrap } from './bubblewrap/backend.ts'
import { seatbelt } from './seatbelt/backend.ts'
import { findToolchains } from './toolchains.ts'

export function backendFor(platform: NodeJS.Platform): Backend | null {
  if (platform === 'linux') return bubblewrap()
  return platform === 'darwin' ? seatbelt() : null
}

/** A back end that has worked in this process is not tried again for another engine. */
const working = new WeakMap<Backend, SandboxStatus>()

/** What all threads' sandboxes share. */
export class Sandbox {
  readonly warrantHome: WarrantHome
  readonly environment: Environment
  readonly backend: Backend | null
  readonly gitSettings: GitSettings
  readonly supervisor = new Supervisor()
  readonly terminals = new Terminals()
  #status: Promise<SandboxStatus>

  constructor(warrantHome: WarrantHome, environment: Environment, backend: Backend | null) {
    this.warrantHome = warrantHome
    this.environment = environment
    this.backend = backend
    this.gitSettings = new GitSettings(warrantHome, environment)
    const known = backend && working.get(backend)
    this.#status = known ? Promise.resolve(known) : this.#probe()
  }

  status(): Promise<SandboxStatus> {
    return this.#status
  }

  probeAgain(): Promise<SandboxStatus> {
    return (this.#status = this.#probe())
  }

  /** Only a command that really ran in a sandbox shows that one can start. */
  async #probe(): Promise<SandboxStatus> {
    const { backend, supervisor } = this
    if (!backend) {
      return {
        state: 'off',
        cause: 'Warrant has no sandbox for this operating system, so it asks before every command.',
        fix: 'On Windows, run `warrant serve` inside WSL 2 to get the Linux sandbox.',
      }
    }
    try {
      const temporary = await mkdtemp(path.join(supervisor.folder, 'probe-'))
      const running = await backend.open({ supervisor, temporary, proxySocket: null })
      try {
        const launch = await running.wrap(
          { exposures: [], guards: [] },
          { argv: bash(':'), cwd: '/', env: {}, tty: false },
        )
        const [file = '', ...args] = launch.argv
        const ran = promisify(execFile)(file, args, { cwd: launch.cwd, env: launch.env, timeout: 20_000 }).catch(
          ({ stderr }: { stderr: string }) => {
            throw new Refusal(stderr.trim() || 'a trial command failed')
          },
        )
        const [name] = await Promise.all([backend.describe(), ran])
        const status: SandboxStatus = { state: 'on', backend: name }
        working.set(backend, status)
        return status
      } finally {
        await running.close()
      }
    } catch (error) {
      return { state: 'off', cause: `The sandbox cannot start: ${messageOf(error)}`, fix: backend.fixFor(error) }
    }
  }

  toolchains(untrusted: string[]): Promise<string[]> {
    const systemFolders = this.backend?.systemFolders ?? []
    return findToolchains({
      env: this.environment,
      home: this.warrantHome.user,
      systemFolders,
      untrusted: this.warrantHome.narrowerThanUser(untrusted),
    })
  }

  async close(): Promise<void> {
    await Promise.all([this.#status, this.terminals.close()])
    await this.supervisor.close()
  }
}
