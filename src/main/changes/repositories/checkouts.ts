import { lstatSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { dirname, join, relative, resolve, sep } from 'node:path'
import * as z from 'zod'

/** A folder of working files, and where in its repository's git folder its HEAD and index are. */
export const Checkout = z.object({
  top: z.string(),
  /** Empty, or `worktrees/NAME`. */
  entry: z.string(),
})
export type Checkout = z.infer<typeof Checkout>

/** Empty unless it is a regular file: a FIFO would block the engine. */
function textOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false })
  return stats?.isFile() && stats.size < 65_536 ? readFileSync(file, 'utf8').trim() : ''
}

/** With the git folder that its worktrees share. It runs before every command, so it starts no process. */
export function checkoutAt(top: string): (Checkout & { gitFolder: string }) | null {
  try {
    const own = resolve(top, /^gitdir: (.+)/.exec(textOf(join(top, '.git')))?.[1] ?? '.git')
    if (!lstatSync(join(own, 'HEAD'), { throwIfNoEntry: false })) return null
    const gitFolder = realpathSync.native(resolve(own, textOf(join(own, 'commondir'))))
    const entry = relative(gitFolder, realpathSync.native(own)).replaceAll(sep, '/')
    return /^(worktrees\/[^/]+)?$/.test(entry) ? { top, entry, gitFolder } : null
  } catch {
    return null
  }
}

export function checkoutAround(folder: string): ReturnType<typeof checkoutAt> {
  return checkoutAt(folder) ?? (dirname(folder) === folder ? null : checkoutAround(dirname(folder)))
}

/** Stays the same when a folder is moved, and differs for a new one in its place. Null if there is none. */
export function identityOf(folder: string): string | null {
  try {
    const stats = lstatSync(folder)
    return stats.isDirectory() ? [stats.dev, stats.ino, stats.birthtimeMs].join() : null
  } catch {
    return null
  }
}
