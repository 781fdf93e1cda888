import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import type { Irreversible } from '../../../shared/access.ts'
import { formatSize } from '../../../shared/limits.ts'
import type { Gate } from '../../access/gate.ts'
import { placeOf, type Written } from '../../shell/writes.ts'
import { isInside } from '../../system/paths.ts'
import type { Unkept } from '../snapshots/inventory.ts'
import type { ChangeTracker } from './change-tracker.ts'

function whyOf({ cause, bytes }: Unkept): string {
  switch (cause) {
    case 'large':
      return `The snapshots have no room for its ${formatSize(bytes)}.`
    case 'crowded':
      return 'It holds too many files for a snapshot.'
    case 'unreadable':
      return 'It cannot be read, so no snapshot holds it.'
    case 'misnamed':
      return 'Its name is not UTF-8, so no snapshot holds it.'
  }
}

/** What no snapshot of a folder holds. That is all of it, if the last snapshot failed. */
export function unkeptIn({ snapshots, failure }: ChangeTracker): Irreversible[] {
  if (failure !== null) return [{ path: snapshots.root, why: failure }]
  return snapshots.unkept.map((unkept) => ({ path: join(snapshots.root, unkept.path), why: whyOf(unkept) }))
}

/** Whether a command's text names a path, something in it, or a folder above it to remove. */
export const reaches = (writes: Written[], path: string): boolean =>
  writes.some((written) => {
    const place = placeOf(path, written)
    return place === 'below' ? written.effect === 'removes' : place !== null
  })

export interface ProtectionOptions {
  gate: Pick<Gate, 'irreversible'>
  /** The folders that have snapshots. */
  roots: () => string[]
  unkept: () => Irreversible[]
  /** What the user has allowed for the thread or the project. */
  allowed: () => string[]
  /** The files that the thread has made, and when it began. */
  made: () => { files: string[]; since: number }
}

/** Keeps a turn from changing what could not be brought back, until the user allows it. */
export class Protection {
  readonly #options: ProtectionOptions
  readonly #allowedOnce: string[] = []

  constructor(options: ProtectionOptions) {
    this.#options = options
  }

  /** What is read-only in the sandbox. */
  get paths(): Irreversible[] {
    const unkept = this.#options.unkept()
    if (unkept.length === 0) return []
    const [roots, { files, since }] = [this.#options.roots(), this.#options.made()]
    const allowed = [...this.#options.allowed(), ...this.#allowedOnce]
    // Allowing a folder that had no snapshot for a while says nothing about the files in it afterwards.
    const isAllowed = (path: string): boolean =>
      allowed.some((other) => other === path || (isInside(other, path) && !roots.includes(other)))
    const isThreads = (path: string): boolean =>
      files.includes(path) && (lstatSync(path, { throwIfNoEntry: false })?.birthtimeMs ?? 0) > since
    return unkept.filter(({ path }) => !isAllowed(path) && !isThreads(path))
  }

  /** Returns once the user has allowed these paths. */
  async lift(paths: Irreversible[], about: { command?: string | undefined; reason?: string }): Promise<void> {
    await this.#options.gate.irreversible({ paths, command: about.command ?? null, reason: about.reason ?? null })
    this.#allowedOnce.push(...paths.map(({ path }) => path))
  }
}
