// A thread's running sandbox, with all that starts and ends with it.
import { mkdir } from 'node:fs/promises'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { writeGitConfig } from '../git/config.ts'
import { bundledPrograms } from '../system/programs.ts'
import type { Granted, RunningSandbox } from './backend.ts'
import type { Proxy } from './network/proxy.ts'
import type { Target } from './network/route.ts'
import type { CommandsOptions } from './options.ts'
import type { PolicyParts } from './policy.ts'
import type { Sandbox } from './sandbox.ts'
import { Standby } from './standby.ts'
import { Toolchains } from './toolchains/toolchains.ts'

export interface Opened extends Pick<PolicyParts, 'provided'> {
  toolchains: Toolchains
  running: RunningSandbox
  standby: Standby
  proxy: Proxy
  gitConfig: string
  /** Every grant that a process in it may be using. */
  used: Map<string, Granted>
}

interface Opening {
  cwd: string
  temporary: string
  authorize: (target: Target, id: string | null) => Promise<boolean>
}

export async function openFor(
  sandbox: Sandbox,
  options: CommandsOptions,
  { cwd, temporary, authorize }: Opening,
): Promise<Opened> {
  const { backend, supervisor, warrantHome, environment } = sandbox
  if (!backend) throw new Refusal('There is no sandbox on this system.')
  const { threadId, cache, untrusted, grants } = options
  const settings = path.join(temporary, '../settings')
  const readable = [warrantHome.logs(threadId), warrantHome.attachments(threadId), settings]
  await Promise.all([temporary, cache, ...readable].map((needed) => mkdir(needed, { recursive: true })))
  const search = {
    ...{ env: environment, home: warrantHome.user, systemFolders: backend.systemFolders, platform: process.platform },
    ...{ untrusted: warrantHome.narrowerThanUser(untrusted()), granted: grants().map((grant) => grant.path) },
    ...{ bundled: await bundledPrograms(), settings, temporary },
  }
  const [{ startProxy }, found, gitConfig] = await Promise.all([
    import('./network/proxy.ts'),
    import('./toolchains/find.ts').then(({ findTools }) => findTools(search)),
    writeGitConfig(settings, cwd, warrantHome, environment),
  ])
  const socketPath = path.join(temporary, `../${crypto.randomUUID().slice(0, 6)}.sock`)
  const proxy = await startProxy({ socketPath, environment, authorize })
  const running = await backend.open({ supervisor, temporary, proxySocket: socketPath }).catch(async (error) => {
    await proxy.close()
    throw error
  })
  const standby = new Standby(running, supervisor)
  const toolchains = new Toolchains(found, running, warrantHome.user)
  const provided = readable.map((folder): Granted => ({ path: folder, access: 'read' }))
  return { running, standby, proxy, toolchains, provided, gitConfig, used: new Map() }
}

/** Ends every process inside. */
export async function shut({ running, standby, proxy, toolchains }: Opened): Promise<void> {
  await Promise.all([running.close(), standby.dismiss(), proxy.close()])
  await toolchains.close()
}
