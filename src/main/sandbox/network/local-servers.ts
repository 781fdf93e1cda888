import { addAbortListener } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import type { Environment } from '../../system/environment.ts'
import type { RunningSandbox } from '../backend.ts'
import type { Run } from '../command.ts'
import { complaintsIn, hintsOf, namesLocalhost, type Hints } from './port-hints.ts'
import type { Target } from './route.ts'

/** Listing the machine's ports takes longer than most commands do. */
const LISTING_LASTS_MS = 2000
const LONGEST_LINE = 1000
/** How long a server that is starting has the first choice of ports, and how often it is looked at meanwhile. */
const START = { looks: 120, everyMs: 250 }

export const localTarget = (port: number): Target => ({
  host: 'localhost',
  port,
  reach: 'loopback',
  address: '127.0.0.1',
})

const told = (cause: string, advice: string) => ({ cause, explanation: `${cause} ${advice}`, certain: true })

interface Needs {
  allows: (target: Target) => boolean
  ask: (target: Target, asker: Run) => Promise<boolean>
  isWarrants: (target: Target) => boolean
  /** Brings the commands' ports, and which of them are gone, up to date. */
  scan: () => Promise<void>
}

/** What one command or program wants of the thread's ports. */
interface Use extends Hints {
  starting: boolean
  run?: Run
  /** Where it has ever listened. A server that restarts itself must find its port free. */
  held: Set<number>
  refused: Set<number>
  /** Ports that it could not listen on, since they led to the user's servers. */
  displaced: Set<number>
  refusedSomewhere: boolean
  /** The line that it is printing. curl writes its errors a character at a time. */
  unfinished: string
}

/**
 * Lets a thread reach the user's own servers with any client. Where the sandbox has its own loopback, a port there
 * leads through the proxy, which holds each connection until the user has answered. Elsewhere the question comes
 * before the command, whose policy then names the port.
 */
export class LocalServers {
  readonly #needs: Needs
  readonly #oneAtATime = pLimit(1)
  readonly #live = new Map<string, Use>()
  readonly #uses = new WeakMap<Run, Use>()
  /** What failures have shown of a port, which counts for more than any hint. */
  readonly #learned = new Map<number, 'own' | 'wanted' | 'service'>()
  #running: RunningSandbox | undefined
  /** The ports that lead out, each with the way to shut it. Null for one that could not be opened. */
  #open = new Map<number, (() => Promise<unknown>) | null>()
  #users: number[] = []
  #listedAt = -Infinity

  constructor(needs: Needs) {
    this.#needs = needs
  }

  /** Call before a command starts. Returns the ports that its policy must name. */
  async prepare(
    running: RunningSandbox,
    { id, text, cwd, signal }: { id: string; text: string; cwd: string; signal: AbortSignal },
    env: Environment,
  ): Promise<number[]> {
    if (running !== this.#running) {
      ;[this.#running, this.#open, this.#listedAt] = [running, new Map(), -Infinity]
      this.#live.clear()
    }
    // A server of the thread's may have come up or gone a moment ago.
    const isContested =
      this.#users.length > 0 && (this.#starting().length > 0 || this.#users.some((port) => this.#isHeld(port)))
    const [hints] = await Promise.all([hintsOf(text, cwd, env), isContested && this.#needs.scan()])
    const nothingYet = { held: new Set<number>(), refused: new Set<number>(), displaced: new Set<number>() }
    if (!this.#live.has(id))
      this.#live.set(id, { ...hints, ...nothingYet, starting: hints.serves, refusedSomewhere: false, unfinished: '' })
    if (hints.named.length > 0) this.#listedAt = -Infinity
    await this.#update()
    if (running.leadOut) return []

    const wanted = new Set([...this.#learned.keys(), ...(namesLocalhost(text) && !hints.serves ? hints.named : [])])
    const hosts = { reachedHosts: new Set<string>(), refusedHosts: new Set<string>(), denialMessages: [] }
    const asker: Run = { facts: { text, cwd, policy: null }, gone: signal, ...hosts }
    this.#learned.clear()
    const ports: number[] = []
    for (const target of this.#reachable().map(localTarget))
      if (this.#needs.allows(target) || (wanted.has(target.port) && (await this.#needs.ask(target, asker))))
        ports.push(target.port)
    return ports
  }

  /** Call once it has started. */
  follow(id: string, run: Run): void {
    const use = this.#live.get(id)
    if (!use) return
    use.run = run
    this.#uses.set(run, use)
    addAbortListener(run.gone, () => this.#live.delete(id))
    // Only a command's ports can be seen.
    use.starting &&= run.terminal !== undefined
    if (use.starting) void this.#awaitStart(use, run).catch(() => {})
  }

  async #awaitStart(use: Use, { gone, terminal }: Run): Promise<void> {
    for (let look = 0; look < START.looks && !gone.aborted && !terminal?.ports.length; look++)
      await sleep(START.everyMs, null, { ref: false })
    use.starting = false
    if (!gone.aborted) await this.#update()
  }

  /** Learns from what a command prints, so that even a client which only tries again gets through. */
  hear(id: string, printed: string): void {
    const use = this.#live.get(id)
    if (!use) return
    const text = use.unfinished + printed
    const end = text.lastIndexOf('\n') + 1
    use.unfinished = text.slice(end).slice(-LONGEST_LINE)
    this.#learn(use, text.slice(0, end))
  }

  #learn(use: Use, lines: string): void {
    const before = use.refused.size + use.displaced.size
    for (const { kind, ports } of complaintsIn(lines)) {
      if (kind === 'taken') {
        const suspects = ports.length > 0 ? ports : [...this.#open.keys()].filter((port) => !this.#isService(port))
        for (const port of suspects.filter((each) => this.#open.get(each))) {
          use.displaced.add(port)
          this.#learned.set(port, 'own')
        }
        continue
      }
      use.refusedSomewhere ||= ports.length === 0
      for (const port of ports) {
        // It may just be waiting for the thread's own server.
        const isOwn = this.#isHeld(port) || (use.serves ? use.listens.includes(port) : this.#isWanted(port))
        if (isOwn || this.#open.get(port)) continue
        use.refused.add(port)
        this.#learned.set(port, use.serves ? 'service' : 'wanted')
      }
    }
    if (use.refused.size + use.displaced.size > before) void this.#update().catch(() => {})
  }

  /** What the user's servers had to do with a failure. Unless it is `certain`, it is only for the model. */
  explain(run: Run, output: string) {
    const use = this.#uses.get(run)
    if (use) this.#learn(use, use.unfinished)
    const [displaced] = use?.displaced ?? []
    if (displaced) {
      const cause = `Port ${displaced} led to the user's own server. From now on it is this thread's.`
      return told(cause, 'Run the command again.')
    }
    const port = this.#users.find((each) => use?.refused.has(each))
    if (port && this.#needs.isWarrants(localTarget(port)))
      return told(`Port ${port} is Warrant's own.`, 'No command may reach it.')
    if (port) {
      const advice =
        this.#open.get(port) === null
          ? 'To reach that, it needs approval to run outside the sandbox (require_escalated).'
          : 'Run the command again: it then connects, once the user allows it.'
      return told(`The sandbox did not lead to the user's server on port ${port}.`, advice)
    }
    const socket = Number(/\.s\.PGSQL\.(\d+)/.exec(output)?.[1] ?? (/mysqld?\.sock/.test(output) && 3306))
    if (this.#users.includes(socket)) {
      const cause = `The sandbox does not show the socket of the user's database.`
      return told(cause, `Connect to 127.0.0.1, port ${socket}, instead.`)
    }
    if (!use?.refusedSomewhere || this.#reachable().length === 0) return null
    const advice = "To reach a server of the user's, name it in the command, if only in a comment: # localhost:PORT"
    return { ...told('The sandbox has its own localhost.', advice), certain: false }
  }

  #reachable = (): number[] => this.#users.filter((port) => !this.#needs.isWarrants(localTarget(port)))

  #starting = (): Use[] =>
    [...this.#live.values()].filter(({ starting, run }) => starting && !run?.terminal?.ports.length)

  /** A server of the thread's may be about to listen there. */
  #isWanted = (port: number): boolean =>
    this.#starting().some(({ listens }) => listens.length === 0 || listens.includes(port))

  #isHeld(port: number): boolean {
    for (const { run, held } of this.#live.values()) for (const own of run?.terminal?.ports ?? []) held.add(own)
    return [...this.#live.values()].some(({ held }) => held.has(port))
  }

  #isService(port: number): boolean {
    if (this.#learned.get(port) === 'service') return true
    // A command that starts a database itself does not list its port.
    const [uses, starting] = [[...this.#live.values()], this.#starting()]
    return starting.length > 0
      ? starting.every(({ services }) => services.includes(port))
      : uses.some(({ services }) => services.includes(port))
  }

  #leadsOut(port: number): boolean {
    if (this.#isHeld(port) || this.#learned.get(port) === 'own') return false
    if (this.#isService(port)) return true
    if (this.#isWanted(port)) return false
    const isNamed = [...this.#live.values()].some(({ named }) => named.includes(port))
    return isNamed || this.#learned.has(port) || this.#needs.allows(localTarget(port))
  }

  #update(): Promise<void> {
    const [running, open] = [this.#running, this.#open]
    return this.#oneAtATime(async () => {
      if (!running?.alive) return
      if (performance.now() - this.#listedAt > LISTING_LASTS_MS) {
        this.#users = await running.usersPorts()
        this.#listedAt = performance.now()
      }
      const { leadOut } = running
      if (!leadOut) return
      const wanted = this.#reachable().filter((port) => this.#leadsOut(port))
      const shutting = [...open].filter(([port]) => !wanted.includes(port))
      const opening = wanted.filter((port) => !open.get(port))
      await Promise.all([
        ...shutting.map(async ([port, shut]) => open.delete(port) && shut?.()),
        ...opening.map(async (port) => open.set(port, await leadOut(port))),
      ])
    })
  }
}
