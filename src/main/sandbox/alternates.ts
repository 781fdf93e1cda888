// A repository that was cloned with --shared or --reference reads objects from another, which commands must see too.
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import type { WarrantHome } from '../config/warrant-home.ts'
import { attempt } from '../system/attempt.ts'
import { digestOf } from '../system/digest.ts'
import { identityOf } from '../system/disk.ts'
import { isInside } from '../system/paths.ts'
import type { Granted } from './backend.ts'
import { smallFile } from './git-guards.ts'
import { stillReal } from './policy.ts'

/** Git follows them no further. */
const DEEPEST = 5
const Folders = z.array(z.string())

const holdsObjects = (folder: string): boolean =>
  path.basename(folder) === 'objects' && existsSync(path.join(folder, '../HEAD'))

/** `isTrusted` tells of a lender whether its own list can be believed. */
function lendersOf(objects: string, isTrusted: (lender: string) => boolean, depth = 0): string[] {
  const lines = depth > DEEPEST ? [] : smallFile(path.join(objects, 'info/alternates')).split('\n')
  return lines
    .filter((line) => line && !line.startsWith('#'))
    .map((line) => path.resolve(objects, attempt(() => z.string().parse(JSON.parse(line))) ?? line))
    .flatMap((named) => {
      const real = attempt(() => realpathSync.native(named))
      if (!real || !holdsObjects(real)) return []
      return [real, ...(isTrusted(real) ? lendersOf(real, isTrusted, depth + 1) : [])]
    })
}

/**
 * A command can write that list too, and could name any repository in it. So it counts as it was before the first
 * command ran in the folder, and is recorded then, even if it is empty.
 */
export class Alternates {
  readonly #warrantHome: WarrantHome
  readonly #known = new Map<string, string[]>()

  constructor(warrantHome: WarrantHome) {
    this.#warrantHome = warrantHome
  }

  #recorded(objects: string, untrusted: () => string[]): string[] {
    const top = path.join(objects, '../..')
    const record = path.join(this.#warrantHome.file('alternates'), digestOf(objects, identityOf(top)))
    let lenders = this.#known.get(record) ?? attempt(() => Folders.parse(JSON.parse(readFileSync(record, 'utf8'))))
    if (!lenders) {
      const isTrusted = (folder: string): boolean => !untrusted().some((each) => isInside(each, folder))
      const found = existsSync(record) || !isTrusted(path.dirname(top)) ? [] : lendersOf(objects, isTrusted)
      lenders = found.filter((folder) => !isInside(this.#warrantHome.root, folder))
      attempt(() => mkdirSync(path.dirname(record), { recursive: true }))
      attempt(() => writeFileSync(record, JSON.stringify(lenders)))
    }
    this.#known.set(record, lenders)
    return lenders
  }

  /** The folders that a grant's repository reads objects from. A worktree reads from those of its project. */
  of({ path: folder, gitFolder, borrowed }: Granted, untrusted: () => string[]): string[] {
    const own = borrowed?.filter(holdsObjects) ?? [path.join(gitFolder ?? path.join(folder, '.git'), 'objects')]
    return own.flatMap((objects) => this.#recorded(objects, untrusted)).filter((each) => stillReal({ path: each }))
  }
}
