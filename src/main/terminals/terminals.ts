import { EventEmitter } from 'node:events'
import { Refusal } from '../../shared/errors.ts'
import type { TerminalId, ThreadId } from '../../shared/ids.ts'
import type { Terminal as Listing } from '../../shared/threads.ts'
import { platform } from '../system/platform/current.ts'
import { familyOf, ofCommand } from '../system/platform/table.ts'
import type { Terminal } from './terminal.ts'

const FIRST_SCAN_MS = 300
const SLOWEST_SCAN_MS = 4000
/** With hundreds of processes, scans still take a small share of the time. */
const REST_FACTOR = 8

/**
 * Every live terminal. While commands run, a scan of the process table finds their ports and what they left in
 * the background; it slows down when nothing happens, and stops with the last command.
 */
export class Terminals extends EventEmitter<{ changed: [ThreadId] }> {
  readonly #live = new Map<TerminalId, Terminal>()
  /** Most commands end within milliseconds, and are never listed. */
  readonly #listed = new Set<Terminal>()
  #timer: NodeJS.Timeout | undefined
  #delay = FIRST_SCAN_MS
  /** No scan is scheduled before this time, which is unknown while one runs. */
  #restedAt: number | null = 0

  add(terminal: Terminal): void {
    this.#live.set(terminal.id, terminal)
    if (terminal.listing.interactive) this.#list(terminal, [])
    if (terminal.listing.kind === 'shell') {
      terminal.once('exit', () => this.#remove(terminal))
    } else {
      terminal.on('data', () => this.#scanSoon()).once('exit', () => this.#scanSoon())
      this.#scanSoon()
    }
  }

  find(id: TerminalId): Terminal | undefined {
    return this.#live.get(id)
  }

  get(id: TerminalId): Terminal {
    const terminal = this.find(id)
    if (!terminal) throw new Refusal('That shell or command has ended.')
    return terminal
  }

  listedIn(threadId: ThreadId): Listing[] {
    return [...this.#listed].filter((terminal) => terminal.threadId === threadId).map(({ listing }) => listing)
  }

  #list(terminal: Terminal, found: number[]): void {
    const ports = [...new Set(found)].toSorted((a, b) => a - b)
    if (!this.#live.has(terminal.id) || (this.#listed.has(terminal) && ports.join() === terminal.ports.join())) return
    terminal.ports = ports
    this.#listed.add(terminal)
    this.emit('changed', terminal.threadId)
  }

  #remove(terminal: Terminal): void {
    if (!this.#live.delete(terminal.id)) return
    terminal.process.release()
    terminal.emit('gone')
    if (this.#listed.delete(terminal)) this.emit('changed', terminal.threadId)
  }

  #commands(): Terminal[] {
    return [...this.#live.values()].filter(({ listing }) => listing.kind === 'command')
  }

  #scanSoon(): void {
    if (!this.#timer || this.#delay > FIRST_SCAN_MS) this.#schedule(FIRST_SCAN_MS)
  }

  #schedule(delay: number): void {
    clearTimeout(this.#timer)
    this.#delay = delay
    if (this.#restedAt === null) return
    const rest = this.#restedAt - performance.now()
    this.#timer = setTimeout(() => void this.#scanAndRest(), Math.max(delay, rest)).unref()
  }

  async #scanAndRest(): Promise<void> {
    const began = performance.now()
    this.#timer = undefined
    this.#restedAt = null
    this.#delay = Math.min(2 * this.#delay, SLOWEST_SCAN_MS)
    try {
      await this.scanProcesses()
    } finally {
      const now = performance.now()
      this.#restedAt = now + Math.min(REST_FACTOR * (now - began), SLOWEST_SCAN_MS)
      if (this.#commands().length > 0) this.#schedule(this.#delay)
    }
  }

  async scanProcesses(): Promise<void> {
    // Recorded first: a command that exits during the scan may have forked after the table was read.
    const commands = this.#commands().map((terminal) => ({ terminal, exited: terminal.exitCode !== null }))
    if (commands.length === 0) return
    const table = await platform.table.listProcesses()
    const looks = commands.map(async ({ terminal, exited }) => {
      const members = familyOf(table, ofCommand(terminal.process.pid, terminal.about.tag))
      terminal.outlived ||= exited && members.length > 0
      if (members.length > 0) this.#list(terminal, await platform.table.listeningPorts(members))
      else if (exited) this.#remove(terminal)
    })
    await Promise.all(looks)
  }

  async close(): Promise<void> {
    await this.scanProcesses()
    await Promise.all([...this.#live.values()].map((terminal) => terminal.kill()))
    for (const terminal of this.#live.values()) this.#remove(terminal)
    clearTimeout(this.#timer)
  }
}
