import { cp, mkdtemp, rm } from 'node:fs/promises'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { systemEnvironment } from '../system/programs.ts'
import { spawnSubprocess } from '../system/subprocess/spawned.ts'
import type { Exposure } from './backend.ts'
import type { Sandbox } from './sandbox.ts'
import { copyProgram } from './toolchains/copies.ts'

const LONGEST_SECONDS = 30 * 60

type Copy = (from: string, to: string) => Promise<void>

/**
 * Lends a way to copy folders out of `root`. It runs in a sandbox where there is one, so that it takes nothing from
 * elsewhere along, whatever an agent does to the links on its way.
 */
export async function withCopier(
  sandbox: Sandbox,
  root: string,
  signal: AbortSignal,
  work: (copy: Copy) => Promise<void>,
): Promise<void> {
  if (process.platform === 'win32') {
    const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true }
    return work((from, to) => cp(from, to, { ...options, filter: () => !signal.aborted }))
  }
  const { backend, supervisor, warrantHome } = sandbox
  const temporary = await mkdtemp(path.join(supervisor.folder, 'copy-'))
  const isOn = (await sandbox.status()).state === 'on'
  const running = isOn ? await backend?.open({ supervisor, temporary, proxySocket: null }) : null

  async function copy(from: string, to: string): Promise<void> {
    const exposures: Exposure[] = [
      { path: root, access: 'read' },
      { path: path.dirname(to), access: 'write' },
      { path: warrantHome.root, access: 'hidden' },
    ]
    const plain = { argv: [...copyProgram(), from, to], cwd: '/', env: systemEnvironment, tty: false }
    const launch = (await running?.wrap({ exposures, guards: [] }, plain)) ?? plain
    signal.throwIfAborted()
    const { code, stderr, stopped } = await spawnSubprocess({ ...launch, seconds: LONGEST_SECONDS, signal })
    if (code !== 0) throw new Refusal(stopped ? `The copy ${stopped}.` : (stderr.trim().split('\n').at(-1) ?? ''))
  }

  try {
    await work(copy)
  } finally {
    await running?.close()
    await rm(temporary, { recursive: true, force: true })
  }
}
