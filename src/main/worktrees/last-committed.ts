import { Refusal } from '../../shared/errors.ts'
import { fields } from '../git/formats.ts'
import { lookingAt } from '../git/repository.ts'
import { isolatedGit } from '../git/run.ts'
import type { Checkout } from './checkout.ts'

/** Git counts whole seconds, so a commit in the same second as `since` is included. */
export async function lastCommitted({ root, env }: Checkout, paths: string[], since: number) {
  const times = new Map<string, number>()
  if (paths.length === 0) return times
  const plain = ['--no-show-signature', '--no-ext-diff', '--no-renames', '--no-color', '--root', '--relative']
  const shown = ['-z', '--name-only', '--format=/%ct', '--diff-merges=first-parent']
  const range = [`--since=@${Math.floor(since / 1000)} +0000`, 'HEAD', '--']
  const git = isolatedGit(root, lookingAt(root, env).env)
  const log = await git(['log', ...plain, ...shown, ...range]).catch((error: unknown) => {
    if (error instanceof Refusal || (error instanceof Error && 'syscall' in error)) return Buffer.alloc(0)
    throw error
  })
  const wanted = new Set(paths)
  let time = 0
  let isFirst = false
  for (const field of fields(log)) {
    // No path begins with a slash. A newline comes between a commit and its first path.
    const path = isFirst ? field.slice(1) : field
    isFirst = field.startsWith('/')
    if (isFirst) time = Number(field.slice(1)) * 1000
    else if (wanted.has(path)) times.set(path, Math.max(time, times.get(path) ?? 0))
  }
  return times
}
