import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { constants } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { finished } from 'node:stream/promises'
import { promisify } from 'node:util'
import * as z from 'zod'
import { messageOf, Refusal } from '../../shared/errors.ts'
import { attempt } from '../system/attempt.ts'
import { QUIT_SIGNALS } from './signals.ts'

type DesktopOutcome = { exitCode: number } | { problem: string }

/** A flag, because Electron adds arguments of its own. */
export const FOLDER_FLAG = '--open-folder='

const DOWNLOAD_MINUTES = 3
/** A failure this soon means that Electron cannot run here, rather than that the app ended. */
const START_MS = 15_000

/** The line of a program's error output that names the cause. */
function causeIn(stderr: string): string | undefined {
  const lines = stderr.split('\n').filter((line) => line.trim() !== '')
  const line = lines.find((each) => /FATAL|error while loading|^\w*Error\b/.test(each)) ?? lines.at(-1)
  return line
    ?.replace(/^\[.*?\]\s*/, '')
    .trim()
    .replace(/\.$/, '')
}

/** Without its own sandbox Chromium aborts, and Warrant does not turn that off. */
function sandboxAdvice(electron: string, stderr: string): string | undefined {
  if (!/SUID sandbox helper|No usable sandbox/.test(stderr)) return undefined
  const helper = `'${join(dirname(electron), 'chrome-sandbox').replaceAll("'", `'\\''`)}'`
  return (
    "This system forbids the user namespaces that Chromium's sandbox needs, as Ubuntu does since 24.04. " +
    `Run this once to let Electron's helper stand in: sudo chown root:root ${helper} && sudo chmod 4755 ${helper}`
  )
}

/** Requiring the package would download too, but with no limit on the wait. */
async function download(folder: string): Promise<void> {
  console.error('Downloading Electron, once.')
  const installer = join(folder, 'install.js')
  const options = { timeout: DOWNLOAD_MINUTES * 60_000 }
  await promisify(execFile)(process.execPath, [installer], options).catch((error: unknown) => {
    const { killed, stderr } = z.object({ killed: z.boolean().optional(), stderr: z.string() }).parse(error)
    const cause = killed ? `it took over ${DOWNLOAD_MINUTES} minutes` : (causeIn(stderr) ?? 'its installer failed')
    // After `sudo npm install --global`, the package's folder is root's.
    const advice = /EACCES|EPERM|permission denied/i.test(stderr)
      ? `Run this once, as the owner of that folder: "${process.execPath}" "${installer}"`
      : 'Try again where github.com can be reached, or set ELECTRON_MIRROR, or name a binary in WARRANT_ELECTRON.'
    throw new Refusal(`Electron could not be downloaded: ${cause}. ${advice}`)
  })
}

async function findElectron(root: string): Promise<string> {
  if (process.env.WARRANT_ELECTRON) return process.env.WARRANT_ELECTRON
  const require = createRequire(join(root, 'package.json'))
  // It is a peer dependency, which npm installs unless it is told not to.
  const folder = attempt(() => dirname(require.resolve('electron')))
  const remedy = 'Install Warrant again with npm, without --legacy-peer-deps.'
  if (!folder) throw new Refusal(`The package "electron" is missing. ${remedy}`)
  if (!existsSync(join(folder, 'path.txt')) || !existsSync(join(folder, 'dist'))) await download(folder)
  return z.string().parse(require('electron'))
}

async function runElectron(electron: string, args: string[]): Promise<DesktopOutcome> {
  // Chromium refuses to start its own sandbox as root. For anyone else it stays on.
  const flags = process.getuid?.() === 0 ? ['--no-sandbox'] : []
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined }
  const child = spawn(electron, [...flags, ...args], { env, stdio: ['ignore', 'inherit', 'pipe'] })
  const startedAt = performance.now()

  let stderr = ''
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    process.stderr.write(text)
    if (stderr.length < 65_536) stderr += text
  })
  const forward = (signal: NodeJS.Signals) => void child.kill(signal)
  for (const signal of QUIT_SIGNALS) process.on(signal, forward)
  try {
    await once(child, 'exit')
  } finally {
    for (const signal of QUIT_SIGNALS) process.off(signal, forward)
  }
  // Chromium's helpers can hold the pipe open after the main process is gone.
  await finished(child.stderr, { signal: AbortSignal.timeout(1000) }).catch(() => child.stderr.destroy())

  const signal = child.signalCode
  const exitCode = signal ? 128 + constants.signals[signal] : (child.exitCode ?? 1)
  const toldToQuit = child.killed || [...QUIT_SIGNALS, 'SIGKILL'].includes(signal ?? '')
  if (exitCode === 0 || toldToQuit || performance.now() - startedAt > START_MS) return { exitCode }
  const cause = causeIn(stderr) ?? signal ?? `exit status ${exitCode}`
  return { problem: sandboxAdvice(electron, stderr) ?? `Electron failed as it started: ${cause}.` }
}

/**
 * Opens the desktop app and waits for its end, or says why there can be no desktop here.
 * An app that is open already takes over at once. `root` is the package's folder, two above the bundle that holds this code.
 */
export async function runDesktop(
  args: string[],
  root = resolve(import.meta.dirname, '../..'),
): Promise<DesktopOutcome> {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    return { problem: 'There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set.' }
  }
  try {
    return await runElectron(await findElectron(root), [root, ...args])
  } catch (error) {
    if (error instanceof Refusal) return { problem: error.message }
    return { problem: `Electron could not be started: ${messageOf(error).split('\n')[0]}.` }
  }
}
