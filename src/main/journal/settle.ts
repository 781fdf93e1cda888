import { constants, existsSync } from 'node:fs'
import { cp, mkdir, rmdir, unlink } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { codeOf } from '../../shared/errors.ts'
import { listOf } from '../../shared/wording.ts'
import { removeReal, renameReal, withPinnedPath, withRealFile } from '../system/real-path.ts'
import { compare, holds, overwrite, piecesOf, reading, statsAt } from './contents.ts'
import type { Log, Step } from './log.ts'

// Each step is settled by how its file is now, and then marked. So all of this can be cut off and run again.

/** The files that could not be put back, and the folder that has what they held before. */
export interface Left {
  paths: string[]
  keptIn: string | null
}

export const WHEN_THERE_IS_ROOM =
  'Free some space. Warrant tries again before the next turn or undo, and when it starts.'

export function describeLeft({ paths, keptIn }: Left): string {
  if (paths.length === 0) return ''
  const kept = keptIn ? ` The old content is in ${keptIn}.` : ''
  return `What was changed meanwhile, or could not be put back, is left as it is: ${listOf(paths, 20)}.${kept}`
}

const pathsOf = (step: Step): string[] =>
  step.kind === 'decide' || step.kind === 'prune' ? [] : step.kind === 'move' ? [step.from, step.path] : [step.path]

const isFull = (error: unknown): boolean => codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT'

/** A lack of room passes, so it is worth another try later. */
function falseUnlessFull(error: unknown): false {
  if (isFull(error)) throw error
  return false
}

/** Takes back the open steps, last first. Throws if the disk is too full for that now. */
export async function takeBack(log: Log): Promise<Left> {
  const left = new Set<string>()
  let isLatest = true
  for (const line of log.lines.toReversed()) {
    const { step } = line
    if (line.state === 'failed') continue
    if (line.state === 'open') {
      const reversing = reverse(log, step, isLatest).catch((error: unknown) => {
        if (!isFull(error)) throw error
        // The copies for later steps may have taken the room that this one gave up.
        log.dropSpentCopies()
        return reverse(log, step, true)
      })
      log.mark(line, (await reversing.catch(falseUnlessFull)) ? 'settled' : 'left')
      isLatest = false
    }
    // A file's first step has the last word on whether it is as it was.
    for (const path of pathsOf(step)) left[line.state === 'left' ? 'add' : 'delete'](path)
  }
  return { paths: [...left].sort(), keptIn: await keepSpares(log) }
}

/** False if the file is no longer as the step left it. Only the latest step can have been cut off in the middle. */
async function reverse(log: Log, step: Step, isLatest: boolean): Promise<boolean> {
  switch (step.kind) {
    case 'decide':
    case 'prune':
      return true
    case 'folder':
      await removeIfEmpty(step.path)
      return true
    case 'create':
    case 'lock':
      if (!(await statsAt(step.path))) return true
      if (!(await holds(step.path, log.file(step.copy), step.isLink, isLatest))) return false
      await withPinnedPath(step.path, unlink)
      return true
    case 'rewrite':
      return withRealFile(step.path, constants.O_RDWR, (file) =>
        reading(step.spare, async (old) => {
          // A power cut can leave the old content short.
          if ((await old.stat()).size !== step.size) return false
          const likeness = await reading(log.file(step.copy), (copy) => compare(file, old, copy))
          if (likeness !== 'new' && !(likeness === 'torn' && isLatest)) return likeness === 'old'
          await overwrite(file, piecesOf(old))
          return true
        }),
      )
    case 'mode':
      await reading(step.path, async (file) => {
        if (((await file.stat()).mode & 0o7777) === step.after) await file.chmod(step.before)
      })
      return true
    case 'move':
      if (await statsAt(step.from)) return true
      if (!(await holds(step.path, log.file(step.copy), step.isLink))) return false
      await renameReal(step.path, step.from)
      return true
    case 'aside': {
      const [there, spare] = await Promise.all([statsAt(step.path), statsAt(step.spare)])
      if (!spare) return there !== null
      if (!there) await renameReal(step.spare, step.path)
      else if (await holds(step.path, step.spare, false)) await removeReal(step.spare)
      else return false
      return true
    }
  }
}

const removeIfEmpty = (folder: string): Promise<void> => withPinnedPath(folder, rmdir).catch(() => {})

/** What a file that is left held before may exist nowhere else. */
async function keepSpares(log: Log): Promise<string | null> {
  const folder = log.keptIn
  for (const [index, { step, state }] of log.lines.entries()) {
    if (state !== 'left' || !('spare' in step) || !(await statsAt(step.spare).catch(() => null))) continue
    const kept = join(folder, `${index}-${basename(step.path)}`.slice(0, 60))
    await mkdir(folder, { recursive: true, mode: 0o700 })
    await renameReal(step.spare, kept).catch(async () => {
      await withPinnedPath(step.spare, (pinned) => cp(pinned, kept, { recursive: true, verbatimSymlinks: true }))
      await removeReal(step.spare)
    })
  }
  return existsSync(folder) ? folder : null
}

/** Ends a write whose steps were all taken. Returns the locked files that could not be replaced. */
export async function finish(log: Log): Promise<string[]> {
  const stale: string[] = []
  for (const { step } of log.lines) {
    if (step.kind !== 'lock') continue
    const copy = log.file(step.copy)
    if (await holds(step.path, copy, false)) await renameReal(step.path, step.to)
    else if (!log.isDone && !(await holds(step.to, copy, false))) stale.push(step.to)
  }
  log.markDone()
  // The files are written by now. A leftover that cannot be removed must not make that look refused.
  for (const { step } of log.lines) if (step.kind === 'aside') await removeReal(step.spare).catch(() => {})
  for (const { step } of log.lines) if (step.kind === 'prune') await removeIfEmpty(step.path)
  return stale
}

/** Each file that the write touched, and whether it is done and the file still is as it left it. */
export async function filesOf(log: Log): Promise<Map<string, boolean>> {
  const lastSteps = new Map<string, Step>()
  for (const { step, state } of log.lines) {
    if (state === 'failed' || step.kind === 'folder' || step.kind === 'lock') continue
    if (step.kind === 'mode' && lastSteps.has(step.path)) continue
    for (const path of pathsOf(step)) lastSteps.set(path, step)
  }
  const files = new Map<string, boolean>()
  for (const [path, step] of lastSteps)
    files.set(path, log.isDone && (await isAsLeft(log, path, step).catch(() => false)))
  return files
}

async function isAsLeft(log: Log, path: string, step: Step): Promise<boolean> {
  if ('copy' in step && step.path === path) return holds(path, log.file(step.copy), step.isLink)
  return !(await statsAt(path))
}
