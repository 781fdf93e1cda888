import { randomUUID } from 'node:crypto'
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Instances } from '../store/instances.ts'
import { withLock } from '../system/file-lock.ts'
import { asRefusal } from '../system/real-path.ts'
import { Journal } from './journal.ts'
import { type About, Log, removeLog } from './log.ts'

/** Knows the references that one kind of write gives to `Journal.decide`. */
export interface Decider {
  /** Whether the deciding act took place. */
  happened(reference: unknown): Promise<boolean>
  /** Does all that follows that act. It may run more than once. */
  finish(reference: unknown): Promise<void>
}

/** Finishes a write or takes it back, and says so. One that is not `settled` comes up again. */
export type Settler = (log: Log) => Promise<{ settled: boolean; said: string | null }>

/** The writes of all processes that share a WARRANT_HOME. Each has a folder, named after its owner, until it is over. */
export class Journals {
  readonly #warrantHome: WarrantHome
  readonly #instances: Instances
  readonly #settler: Settler
  readonly #inUse = new Set<string>()
  #settling: Promise<string[]> | null = null

  constructor(warrantHome: WarrantHome, instances: Instances, settler: Settler) {
    this.#warrantHome = warrantHome
    this.#instances = instances
    this.#settler = settler
  }

  /**
   * The journal lasts until `work` ends, so that a crash cannot come between the files and the record of them. Where
   * that record failed, as on a full disk, its list of files stays to be settled.
   */
  async use<Result>(about: About, work: (journal: Journal) => Promise<Result>, isRecorded = () => true) {
    await this.settle()
    const name = `${this.#instances.claim()}.${randomUUID()}`
    const log = new Log(this.#warrantHome, name, about)
    let isOver = true
    this.#inUse.add(name)
    try {
      const result = await work(new Journal(log))
      isOver = isRecorded()
      if (!isOver) log.dropSpentCopies()
      return result
    } catch (error) {
      isOver = log.isDone ? !log.decision : log.lines.every(({ state }) => state !== 'open')
      throw error
    } finally {
      log.close()
      if (isOver) await removeLog(log.folder, log.isLight).catch(() => {})
      this.#inUse.delete(name)
    }
  }

  /** Settles what dead processes left, and what this one had to give up. Returns what happened, and never fails. */
  async settle(): Promise<string[]> {
    try {
      if (!this.#settling && this.#abandoned().length === 0) return []
      this.#settling ??= withLock(join(this.#warrantHome.file('locks'), 'journal'), () => this.#settleAll()).finally(
        () => (this.#settling = null),
      )
      return await this.#settling
    } catch (error) {
      return [unsettled(error, this.#warrantHome.file('journal'))]
    }
  }

  async close(): Promise<void> {
    await this.#settling?.catch(() => {})
  }

  #abandoned(): string[] {
    const root = this.#warrantHome.file('journal')
    return (existsSync(root) ? readdirSync(root) : []).filter((name) => {
      const [instance, id] = name.split('.')
      if (!instance || !id) return false
      return instance === this.#instances.self ? !this.#inUse.has(name) : !this.#instances.isAlive(instance)
    })
  }

  async #settleAll(): Promise<string[]> {
    const told: string[] = []
    for (const name of this.#abandoned()) {
      const folder = join(this.#warrantHome.file('journal'), name)
      try {
        const log = Log.read(this.#warrantHome, name)
        const outcome = log && (await this.#settler(log).finally(() => log.close()))
        if (outcome?.said) told.push(outcome.said)
        if (!outcome || outcome.settled) await removeLog(folder)
      } catch (error) {
        told.push(unsettled(error, folder))
      }
    }
    return told
  }
}

function unsettled(error: unknown, folder: string): string {
  const what = `A write that was cut off waits in ${folder}`
  return error instanceof Refusal ? `${what}. ${error.message}` : asRefusal(error, what).message
}
