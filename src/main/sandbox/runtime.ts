import { spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, realpathSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { Pipes } from './pipes.ts'
import { TAG_VARIABLE } from './process-table.ts'
import { CLOSE_INHERITED, program, systemEnvironment } from './programs.ts'

// Each line of input lists the process groups alive. Input ends when Warrant does, however that happens.
const REAPER = `${CLOSE_INHERITED}
trap '' HUP INT TERM
while read -r line; do groups=$line; done
for group in $groups; do kill -9 -- "-$group"; done
for file in $(grep -lsz "^${TAG_VARIABLE}=$1" /proc/[0-9]*/environ); do kill -9 "\${file//[^0-9]/}"; done
rm -rf "$2" || { sleep 1; chmod -R u+rwx "$2"; rm -rf "$2"; }`

/** What lasts exactly as long as this engine, even through `kill -9`: a private folder and the commands' processes. */
export class Runtime {
  readonly id = crypto.randomUUID()
  readonly folder = realpathSync(mkdtempSync(path.join(tmpdir(), 'warrant-')))
  readonly pipes = new Pipes(this.folder)
  readonly #groups = new Set<number>()
  readonly #reaper: ChildProcess | undefined

  constructor() {
    if (process.platform === 'win32') return
    this.#reaper = spawn(program('bash'), ['--norc', '-c', REAPER, 'warrant-reaper', this.id, this.folder], {
      cwd: '/',
      env: systemEnvironment,
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    })
    // Someone may have killed it; closing still cleans up.
    this.#reaper.stdin?.on('error', () => {})
  }

  /** Has a process group killed when Warrant ends. Returns the function that forgets it again. */
  adopt(group: number): () => void {
    const tell = (): void => void this.#reaper?.stdin?.write(`${[...this.#groups].join(' ')}\n`)
    this.#groups.add(group)
    tell()
    return () => {
      if (this.#groups.delete(group)) tell()
    }
  }

  async close(): Promise<void> {
    this.pipes.close()
    const reaper = this.#reaper
    if (reaper?.exitCode === null && reaper.signalCode === null) {
      reaper.stdin?.end()
      await once(reaper, 'exit')
    }
    await rm(this.folder, { recursive: true, force: true, maxRetries: 3 })
  }
}
