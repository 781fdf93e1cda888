import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import type { Irreversible } from '../../../shared/access.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { formatSize } from '../../../shared/limits.ts'
import type { Gate } from '../../access/gate.ts'
import { placeOf, type Written } from '../../shell/writes.ts'
import type { Store } from '../../store/store.ts'
import { isInside } from '../../system/paths.ts'
import type { Unkept } from '../snapshots/inventory.ts'
import type { ChangeTracker } from './change-tracker.ts'

const WHY: Record<Unkept['cause'], (bytes: number) => string> = {
  large: (bytes) => `The snapshots have no room for its ${formatSize(bytes)}.`,
  crowded: () => 'It holds too many files for a snapshot.',
  unreadable: () => 'It cannot be read, so no snapshot holds it.',
  misnamed: () => 'Its name is not UTF-8, so no snapshot holds it.',
}

/** What no snapshot of a folder holds. That is all of it, if the last snapshot failed. */
export function unkeptIn({ snapshots, failure }: ChangeTracker): Irreversible[] {
  if (failure !== null) return [{ path: snapshots.root, why: failure }]
  return snapshots.unkept.map(({ path, cause, bytes }) => ({
    path: join(snapshots.root, path),
    why: WHY[cause](bytes),
  }))
}

/** Whether a command's text names a path, something in it, or a folder above it to remove. */
export const reaches = (writes: Written[], path: string): boolean =>
  writes.some((written) => {
    const place = placeOf(path, written)
    return place === 'below' ? written.effect === 'removes' : place !== null
  })

export interface ProtectionOptions {
  store: Store
  threadId: ThreadId
  gate: Gate
  /** What the user lets the thread change though no snapshot holds it. */
  unprotected: () => string[]
}

interface Followed {
  /** The folders that have snapshots. */
  roots: string[]
  unkept: Irreversible[]
}

/** Keeps a turn from changing what could not be brought back, until the user allows it. */
export class Protection {
  readonly #options: ProtectionOptions
  readonly #followed: () => Followed
  readonly #allowedOnce: string[] = []

  constructor(options: ProtectionOptions, followed: () => Followed) {
    this.#options = options
    this.#followed = followed
  }

  /** What is read-only in the sandbox. */
  get paths(): Irreversible[] {
    const { roots, unkept } = this.#followed()
    if (unkept.length === 0) return []
    const { store, threadId, unprotected } = this.#options
    const made = store.edits.unkeptMadeBy(threadId).map(({ root, path }) => join(root, path))
    const since = store.edits.firstKeptAt(threadId)
    const allowed = [...unprotected(), ...this.#allowedOnce]
    // Allowing a folder that had no snapshot for a while says nothing about the files in it afterwards.
    const isAllowed = (path: string): boolean =>
      allowed.some((other) => other === path || (isInside(other, path) && !roots.includes(other)))
    const isThreads = (path: string): boolean =>
      made.includes(path) && (lstatSync(path, { throwIfNoEntry: false })?.birthtimeMs ?? 0) > since
    return unkept.filter(({ path }) => !isAllowed(path) && !isThreads(path))
  }

  /** Returns once the user has allowed these paths. */
  async lift(paths: Irreversible[], about: { command?: string | undefined; reason?: string }): Promise<void> {
    await this.#options.gate.irreversible({ paths, command: about.command ?? null, reason: about.reason ?? null })
    this.#allowedOnce.push(...paths.map(({ path }) => path))
  }
}
