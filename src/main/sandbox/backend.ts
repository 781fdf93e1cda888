import type { Duplex } from 'node:stream'
import type { Access } from '../../shared/access.ts'
import type { Launch } from '../system/process.ts'
import type { Supervisor } from '../system/supervisor.ts'

export interface Granted {
  path: string
  access: Access
  gitFolder?: string | null
  /** For a thread's worktree: the folders that its repository reads objects from. */
  borrowed?: string[]
}

/** A real path and all below it, unless a deeper entry says otherwise. */
export interface Exposure {
  path: string
  access: Access | 'hidden'
  /** The folder that shows there in place of the real one. Only for a running sandbox that has overlays. */
  source?: string
}

/**
 * Narrows a writable folder. `pinned`: writable, but it cannot be moved or replaced. `absent`: a missing folder that
 * must stay empty. `reopened`: writable again inside a read-only guard.
 */
export interface Guard {
  path: string
  kind: 'pinned' | 'read-only' | 'absent' | 'reopened'
}

/** What a command may touch, beyond the system's own folders and the thread's temporary folder. */
export interface Policy {
  exposures: Exposure[]
  /** Later guards win. */
  guards: Guard[]
  /** Hidden folders that seem to be there, so that an error names what a program wanted to make in one. */
  empty?: string[]
  /** Where the loopback is this machine's own: the ports of the user's servers that it may reach. */
  ports?: number[]
}

/** `merged` shows `lower`, and what is written there goes to `upper`. `work` is an empty folder beside that. */
export interface Overlay {
  lower: string
  /** Show through where `lower` has nothing, in this order. */
  below?: string[]
  upper: string
  work: string
  merged: string
}

/** Mounted overlays, which only commands that are wrapped here can have as a source. */
export interface Overlays extends Pick<RunningSandbox, 'wrap' | 'close'> {
  /** The path by which this process gets into a merged folder. */
  reach(merged: string): string
}

/** One thread's sandbox. Its commands share a temporary folder and can reach each other's servers. */
export interface RunningSandbox {
  readonly alive: boolean
  /** Where commands find the proxy on their loopback. Null when they have no way out. */
  readonly proxyPort: number | null
  /** Connects to a port on the thread's loopback. Null when that is this machine's own. */
  readonly connect: ((port: number) => Duplex) | null
  /** The ports at which programs outside the sandbox listen on this machine's loopback. */
  usersPorts: () => Promise<number[]>
  /**
   * Has a port of the thread's loopback lead through the proxy to the same port of this machine's, and returns the way
   * to shut it, or null if the port cannot be had. Null when the two loopbacks are one.
   */
  readonly leadOut: ((port: number) => Promise<(() => Promise<unknown>) | null>) | null
  /** What `wrap` returns says all that the command may do, so its sandbox can be built before it is needed. */
  readonly buildsAhead: boolean
  /** Throws where the kernel or the disk has no overlays. Null where no folder can show in another's place at all. */
  readonly overlay: ((overlays: Overlay[]) => Promise<Overlays>) | null
  wrap: (policy: Policy, launch: Launch) => Promise<Launch>
  close: () => Promise<unknown>
}

export interface OpenOptions {
  supervisor: Supervisor
  temporary: string
  proxySocket: string | null
}

export interface Backend {
  /** Folders that every command can read. */
  readonly systemFolders: readonly string[]
  /** The name by which commands know their temporary folder. Null when that is its real one. */
  readonly temporary: string | null
  /** Names the back end, or throws if no sandbox can start. */
  probe: (supervisor: Supervisor) => Promise<string>
  /** What the user can do about a failure to start. */
  fixFor(error: unknown): string
  open: (options: OpenOptions) => Promise<RunningSandbox>
}
