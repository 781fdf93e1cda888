import pLimit from 'p-limit'
import type { Journal } from '../journal/journal.ts'
import type { Step } from './draft.ts'
import { changedSincePlanned, type FileEntry, type LinkEntry, readEntry, sameContent } from './entry.ts'
import type { PatchPlan } from './plan.ts'

/** Plans take turns, so that none is checked against files that another has half written. */
const oneAtATime = pLimit(1)

/** Carries out a plan wholly or not at all. Refuses if a file is no longer as it was when the plan was made. */
export function applyPlan({ steps, found }: PatchPlan, journal: Journal): Promise<void> {
  return oneAtATime(async () => {
    // A step checks its own file, so this only keeps a patch of several from starting in vain.
    for (const [path, entry] of found.size === 1 && steps.length === 1 ? [] : found) {
      if (!sameContent(entry, await readEntry(path))) throw changedSincePlanned(path)
    }
    await journal.whole(async () => {
      for (const step of steps) await take(step, journal)
    })
  })
}

async function take(step: Step, journal: Journal): Promise<void> {
  const { path } = step
  switch (step.kind) {
    case 'folder':
      return journal.makeFolder(path, null)
    case 'create':
      return create(path, step.entry, journal)
    case 'rewrite':
      if (!(await journal.rewrite(path, step.before, step.after))) throw changedSincePlanned(path)
      return
    case 'remove':
      return remove(path, step.entry, journal)
    case 'move': {
      const { to, entry } = step
      const bytes = entry.kind === 'file' ? entry.bytes : Buffer.from(entry.target)
      if (await journal.move(path, to, bytes, entry.kind === 'link')) return
      await create(to, entry, journal)
      return remove(path, entry, journal)
    }
  }
}

function create(path: string, entry: FileEntry | LinkEntry, journal: Journal): Promise<void> {
  if (entry.kind === 'link') return journal.link(path, Buffer.from(entry.target))
  return journal.create(path, entry.bytes, entry.mode)
}

async function remove(path: string, entry: FileEntry | LinkEntry, journal: Journal): Promise<void> {
  if (!sameContent(entry, await readEntry(await journal.setAside(path)))) throw changedSincePlanned(path)
}
