import type { SandboxStatus } from '../../shared/access.ts'
import { messageOf } from '../../shared/errors.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { GitSettings } from '../git/settings.ts'
import type { Environment } from '../system/environment.ts'
import { Supervisor } from '../system/supervisor.ts'
import { Terminals } from '../terminals/terminals.ts'
import { Alternates } from './alternates.ts'
import type { Backend } from './backend.ts'
import { bubblewrap } from './bubblewrap/backend.ts'
import { reservePort } from './network/warrant-ports.ts'
import { seatbelt } from './seatbelt/backend.ts'

export function backendFor(platform: NodeJS.Platform): Backend | null {
  if (platform === 'linux') return bubblewrap()
  return platform === 'darwin' ? seatbelt() : null
}

const NO_BACKEND: SandboxStatus = {
  state: 'off',
  cause: 'Warrant has no sandbox for this operating system, so it asks before every command.',
  fix: 'On Windows, run `warrant serve` inside WSL 2 to get the Linux sandbox.',
}

/** What all threads' sandboxes share. */
export class Sandbox {
  readonly warrantHome: WarrantHome
  readonly environment: Environment
  readonly backend: Backend | null
  readonly systemFolders: readonly string[]
  readonly gitSettings: GitSettings
  readonly alternates: Alternates
  readonly supervisor = new Supervisor()
  readonly terminals = new Terminals()
  #status: Promise<SandboxStatus>

  constructor(warrantHome: WarrantHome, environment: Environment, backend: Backend | null) {
    this.warrantHome = warrantHome
    this.environment = environment
    this.backend = backend
    this.systemFolders = backend?.systemFolders ?? []
    this.alternates = new Alternates(warrantHome)
    this.gitSettings = new GitSettings(warrantHome, environment)
    this.#status = this.#probe()
  }

  reservePort = (port: number) => reservePort(this.warrantHome, port)

  status(): Promise<SandboxStatus> {
    return this.#status
  }

  probeAgain(): Promise<SandboxStatus> {
    return (this.#status = this.#probe())
  }

  async #probe(): Promise<SandboxStatus> {
    const { backend, supervisor } = this
    if (!backend) return NO_BACKEND
    return backend.probe(supervisor).then(
      (name) => ({ state: 'on', backend: name }),
      (error) => ({ state: 'off', cause: `The sandbox cannot start: ${messageOf(error)}`, fix: backend.fixFor(error) }),
    )
  }

  async close(): Promise<void> {
    await Promise.all([this.#status, this.terminals.close()])
    await this.supervisor.close()
  }
}
