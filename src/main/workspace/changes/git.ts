import { spawn } from 'node:child_process'
import { Refusal } from '../../../shared/errors.ts'
import type { Environment } from '../../config/home.ts'
import { signal } from '../../sandbox/kill-tree.ts'
import { program, withoutInheritedDescriptors } from '../../sandbox/programs.ts'

export interface GitCall {
  cwd: string
  env: Environment
  input?: string | Buffer
  /** The user's hooks may run. They get longer, and none of Warrant's descriptors. */
  hooks?: boolean
}

export interface GitResult {
  code: number | null
  stdout: Buffer
  stderr: string
}

const seconds = { reading: 60, hooks: 600 }
const mostOutput = 256 * 1024 * 1024
const quotedChars = 8000
const lingerMs = 500

/**
 * Runs git in the user's repository, with the environment as given, unlike `isolatedGit`.
 * In a session of its own, git has no terminal to prompt on, and can be ended with all that it started.
 */
export function tryGit(args: string[], { cwd, env, input, hooks }: GitCall): Promise<GitResult> {
  const posix = process.platform !== 'win32'
  const argv = [program('git'), '--no-pager', ...args]
  const [file = '', ...rest] = hooks && posix ? withoutInheritedDescriptors(argv) : argv
  return new Promise((resolve, reject) => {
    const child = spawn(file, rest, { cwd, env, detached: posix, windowsHide: true })
    const pieces: Buffer[] = []
    let size = 0
    let stderr = ''
    let stopped: string | undefined
    const stop = (why: string): void => {
      stopped ??= why
      const end = (name: NodeJS.Signals) => (posix && child.pid ? signal(-child.pid, name) : child.kill(name))
      // Asked first, git removes its lock files.
      end('SIGTERM')
      const force = setTimeout(end, 2000, 'SIGKILL')
      child.once('close', () => clearTimeout(force))
    }
    const limit = hooks ? seconds.hooks : seconds.reading
    const timer = setTimeout(stop, limit * 1000, `did not finish in ${limit} seconds`)
    child.stdout.on('data', (piece: Buffer) => {
      if ((size += piece.length) <= mostOutput) pieces.push(piece)
      else if (!stopped) stop('printed too much')
    })
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr = (stderr + text).slice(-quotedChars)))
    child.stdin.on('error', () => {}).end(input)
    child.on('error', (error) => reject(new Refusal(`git could not start in ${cwd}: ${error.message}`)))
    // A hook's background process can hold the pipe open for good. Hooks write to stderr alone.
    child.on('exit', () => setTimeout(() => child.stderr.destroy(), lingerMs).unref())
    child.on('close', (code) => {
      clearTimeout(timer)
      if (stopped) reject(new Refusal(`git ${args[0]} ${stopped}, and was stopped.\n${stderr}`.trim()))
      else resolve({ code, stdout: Buffer.concat(pieces), stderr })
    })
  })
}

/** A failure is a Refusal with git's own output. */
export async function runGit(args: string[], call: GitCall): Promise<Buffer> {
  const { code, stdout, stderr } = await tryGit(args, call)
  if (code === 0) return stdout
  const said = args[0] === 'commit' ? stdout.subarray(-quotedChars).toString() : ''
  throw new Refusal(`git ${args[0]} failed:\n${`${stderr}${said}`.trim() || `exit code ${code}`}`)
}
