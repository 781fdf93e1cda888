import { once } from 'node:events'
import { mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import path from 'node:path'
import { Pipes } from './pipes.ts'
import { platform } from './platform/current.ts'

/** What lasts exactly as long as this engine, even through `kill -9`: a private folder and the commands' processes. */
export class Supervisor {
  readonly id = crypto.randomUUID()
  readonly folder = realpathSync(mkdtempSync(path.join(platform.temporaryRoot(), 'warrant-')))
  readonly pipes = new Pipes(this.folder)
  /** The process groups that are alive, each with its command's tag. */
  readonly groups = new Map<number, string | null>()
  readonly #reaper = platform.startReaper(this.id, this.folder)

  /** Has a process group killed when Warrant ends. Returns the function that forgets it again. */
  adopt(group: number, tag: string | null = null): () => void {
    this.groups.set(group, tag)
    this.#reaper?.stdin?.write(`+ ${group}\n`)
    return () => {
      if (this.groups.delete(group)) this.#reaper?.stdin?.write(`- ${group}\n`)
    }
  }

  /** Has a folder elsewhere removed when Warrant ends. Returns the function that forgets it again. */
  removeAtEnd(folder: string): () => void {
    const link = path.join(this.folder, `remove-${crypto.randomUUID()}`)
    symlinkSync(folder, link)
    return () => rmSync(link, { force: true })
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
