import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { signal } from '../kill-tree.ts'
import { collectOutput, QUOTED_CHARS, type Subprocess, type Report } from './subprocess.ts'

const GRACE_MS = 2000
const LINGER_MS = 500

/** In a session of its own, the program has no terminal to prompt on, and can be ended with all that it started. */
export async function spawnSubprocess(subprocess: Subprocess): Promise<Report> {
  const { argv, cwd, env, input } = subprocess
  const [file = '', ...args] = argv
  const posix = process.platform !== 'win32'
  const child = spawn(file, args, { cwd, env, detached: posix, windowsHide: true })
  const end = (name: NodeJS.Signals) => (posix && child.pid ? signal(-child.pid, name) : child.kill(name))
  const output = collectOutput(subprocess, () => {
    // Asked first, git removes its lock files.
    end('SIGTERM')
    const force = setTimeout(end, GRACE_MS, 'SIGKILL')
    child.once('close', () => clearTimeout(force))
  })
  let stderr = ''
  child.stdout.on('data', (piece: Buffer) => output.take(piece))
  child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr = (stderr + text).slice(-QUOTED_CHARS)))
  // The exit code tells why it stopped reading.
  child.stdin.on('error', () => {}).end(input)
  // A hook's background process can hold the pipe open for good. Hooks write to stderr alone.
  child.on('exit', () => setTimeout(() => child.stderr.destroy(), LINGER_MS).unref())

  const code = await once(child, 'close').then(
    () => child.exitCode,
    (error: Error) => ((stderr = `It could not start in ${cwd}: ${error.message}`), null),
  )
  const { stdout, stopped } = output.finish()
  return { code: stopped ? null : code, stdout, stderr, stopped }
}
