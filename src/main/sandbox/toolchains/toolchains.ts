import { existsSync } from 'node:fs'
import path from 'node:path'
import { writeWhole } from '../../system/disk.ts'
import type { Environment } from '../../system/environment.ts'
import { isInside } from '../../system/paths.ts'
import type { Exposure, Granted, Policy, RunningSandbox } from '../backend.ts'
import { CROWDED } from '../offer.ts'
import { accessTo, stillReal } from '../policy.ts'
import { cloneTo, mergedIn, mountCopies, type Mounted, type Piece } from './copies.ts'
import type { Found } from './find.ts'
import type { Cache, Places } from './tool.ts'

/** One command, as far as its tools go. */
export interface Use extends Pick<Places, 'cwd' | 'temporary' | 'proxyPort'> {
  policy: Policy
  grants: readonly Granted[]
  /** The project's cache, as the command knows it. */
  cache: string
  /** Where the project's copies of the user's caches are. */
  copies: string
  /** The folder of the overlays that the command can see. */
  layer: string | null
  PATH: string | undefined
}

/** The user's tools in one running sandbox: their programs, settings and caches. */
export class Toolchains {
  readonly found: Found
  readonly #running: RunningSandbox
  readonly #home: string
  readonly #mounted = new Map<string, Promise<Mounted | null>>()
  readonly #cloned = new Map<string, Promise<void>>()

  constructor(found: Found, running: RunningSandbox, home: string) {
    this.found = found
    this.#running = running
    this.#home = home
  }

  mount(copies: string): Promise<Mounted | null> {
    const mounted = this.#mounted.get(copies) ?? mountCopies(this.#running, this.found.pieces, copies)
    this.#mounted.set(copies, mounted)
    return mounted
  }

  #piecesOf(cache: Cache): Piece[] {
    return this.found.pieces.filter((piece) => piece.cache === cache)
  }

  async #clone(cache: Cache, target: string, signal: AbortSignal): Promise<void> {
    if (!existsSync(target)) await cloneTo(target, this.#piecesOf(cache), signal)
    if (!existsSync(target)) return
    for (const { file, text } of this.found.copies.filter((each) => path.dirname(each.file) === cache.folder))
      await writeWhole(target, path.basename(file), text)
  }

  /** Where there are no overlays at all, copies the caches that a command is about to need. Without one, it downloads. */
  async cloneFor(text: string, copies: string, signal: AbortSignal): Promise<void> {
    if (this.#running.overlay) return
    const caches = this.found.tools.flatMap((tool) => (tool.fetches?.test(text) && tool.caches) || [])
    for (const cache of caches.filter((each) => this.#piecesOf(each).length > 0)) {
      const target = path.join(copies, cache.name)
      if (!this.#cloned.has(target))
        this.#cloned.set(
          target,
          this.#clone(cache, target, signal).catch(() => {}),
        )
      await this.#cloned.get(target)
    }
  }

  /** Adds the tools' caches and settings to a command's policy, and tells the tools where those are. */
  equip(use: Use): { policy: Policy; variables: Environment } {
    const { tools, copies, standIn } = this.found
    const { layer, grants } = use
    let exposures = [...use.policy.exposures]
    const accessAt = (file: string): Exposure['access'] => accessTo(exposures, file)
    /** Nothing shows there, so anything can be put there. */
    const isFree = (file: string): boolean => isInside(this.#home, file) && accessAt(file) === 'hidden'
    const canStandIn = (file: string): boolean =>
      !grants.some((grant) => isInside(file, grant.path)) &&
      (isFree(path.dirname(file)) ||
        (stillReal({ path: file }) && !isInside('/tmp', file) && accessAt(file) !== 'write'))
    const shownInPlace = new Set<string>()

    function overlaid(cache: Cache, pieces: Piece[], folder: string): string {
      const locks = cache.inPlace?.locks ?? []
      const names = [...pieces.map(({ part }) => part), ...locks]
      const inPlace =
        (!cache.parts || cache.inPlace) && names.every((name) => canStandIn(path.join(cache.folder, name)))
      const root = inPlace ? cache.folder : path.join(use.copies, cache.name)
      const show = (name: string, source: string, access: Exposure['access']): void => {
        const shown = path.join(root, name)
        exposures = [...exposures.filter((each) => !isInside(shown, each.path)), { path: shown, source, access }]
      }
      for (const piece of pieces) show(piece.part, mergedIn(folder, piece), 'write')
      for (const lock of locks) show(lock, standIn(path.join(cache.folder, lock)), 'write')
      if (cache.inPlace && !inPlace)
        for (const { file, copy } of copies)
          if (path.dirname(file) === cache.folder) show(path.basename(file), copy, 'read')
      return root
    }

    const placeOf = (cache: Cache): string | null => {
      if (accessAt(cache.folder) === 'write') return cache.folder
      const pieces = this.#piecesOf(cache)
      if (layer && pieces.length > 0) return overlaid(cache, pieces, layer)
      // What the user has installed in a project may link to these.
      for (const { start, isUsers } of pieces)
        if (isUsers && accessAt(start) === 'hidden') exposures.push({ path: start, access: 'read' })
      const clone = path.join(use.copies, cache.name)
      if (this.#running.overlay || !existsSync(clone)) return null
      exposures.push({ path: clone, access: 'write' })
      return clone
    }
    const caches = new Map(tools.flatMap((tool) => tool.caches ?? []).map((cache) => [cache.name, placeOf(cache)]))

    for (const { file, copy, config } of this.#running.overlay ? copies : []) {
      if (config || !isFree(file)) continue
      exposures.push({ path: file, source: copy, access: 'read' })
      shownInPlace.add(file)
    }

    const places: Places = {
      ...use,
      at: (name) => caches.get(name) ?? path.join(use.cache, name),
      copyOf: (file) => (shownInPlace.has(file) ? undefined : copies.find((each) => each.file === file)?.copy),
    }
    const folders = tools.reduce((all, tool) => tool.path?.(all, places) ?? all, use.PATH?.split(path.delimiter) ?? [])
    const variables = Object.fromEntries(tools.flatMap((tool) => Object.entries(tool.variables?.(places) ?? {})))
    const empty = CROWDED.filter((name) => name.startsWith('.'))
      .map((name) => path.join(this.#home, name))
      .filter((each) => isFree(each))
    return {
      policy: { ...use.policy, exposures, empty },
      variables: { ...variables, ...(use.PATH && { PATH: folders.join(path.delimiter) }) },
    }
  }

  /** Call it once the sandbox's processes have ended. */
  async close(): Promise<void> {
    for (const mounted of await Promise.all(this.#mounted.values())) await mounted?.close()
  }
}
