import { spawn, type ChildProcess } from 'node:child_process'
import { Refusal } from '../../../shared/errors.ts'

export interface Service {
  child: ChildProcess
  /** The id that it printed, if `ready` captures one. */
  pid: number
  exited: Promise<void>
}

/** Starts one of the sandbox's own programs, and waits until what it prints matches `ready`. */
export function startService([file = '', ...args]: string[], ready: RegExp, extraPipes = 0): Promise<Service> {
  const stdio = Array.from({ length: 3 + extraPipes }, (): 'pipe' => 'pipe')
  const child = spawn(file, args, { cwd: '/', env: { LC_ALL: 'C' }, detached: true, stdio })
  const exited = new Promise<void>((resolve) => child.once('close', () => resolve()))
  return new Promise((resolve, reject) => {
    let printed: string | null = ''
    for (const stream of child.stdio) {
      stream?.on('error', reject).on('data', (bytes: Buffer) => {
        if (printed === null) return
        const match = ready.exec((printed += bytes.toString()))
        if (!match) return
        printed = null
        resolve({ child, pid: Number(match[1]), exited })
      })
    }
    child.once('error', reject)
    void exited.then(() => reject(new Refusal(printed?.replace(/\{[^}]*\}/, '').trim() || `${file} ended at once`)))
  })
}
