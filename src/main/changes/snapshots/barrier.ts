import { randomUUID } from 'node:crypto'
import { closeSync, type FSWatcher, openSync, rmSync, watch, writeSync } from 'node:fs'
import { join } from 'node:path'

const PATIENCE_MS = 1000
/** Linux queues 16,384 events for a process, and Node does not tell when more were lost. */
const FLOOD = 2000

let burst = 0
let floods = 0

/** Call for every event. All watchers share one queue, so one folder's flood can cost another its events. */
export function countEvent(): void {
  if (burst++ === 0) setImmediate(() => (burst = 0))
  if (burst === FLOOD) floods++
}

export const floodCount = (): number => floods

/** Linux delivers a process's file events in order, so once a write to this file is heard, all before it have been. */
export class Barrier {
  readonly #descriptor: number
  readonly #watcher: FSWatcher
  #heard: (() => void) | undefined

  constructor(folder: string) {
    const file = join(folder, `barrier-${randomUUID()}`)
    this.#descriptor = openSync(file, 'wx')
    try {
      this.#watcher = watch(file, { persistent: false }, () => this.#heard?.()).on('error', () => {})
    } catch (error) {
      closeSync(this.#descriptor)
      throw error
    } finally {
      rmSync(file)
    }
  }

  /** False if the write was not heard. */
  pass(): Promise<boolean> {
    return new Promise<boolean>((resolve) => {
      writeSync(this.#descriptor, '.', 0)
      const timer = setTimeout(resolve, PATIENCE_MS, false)
      this.#heard = () => {
        clearTimeout(timer)
        // This could be an earlier write's event. By then the queue is empty.
        setImmediate(resolve, true)
      }
    }).catch(() => false)
  }

  close(): void {
    this.#watcher.close()
    closeSync(this.#descriptor)
  }
}
