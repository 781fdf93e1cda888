import { messageOf, Refusal } from '../../shared/errors.ts'
import { textOf } from '../config/text.ts'
import { applyPlan } from '../patch/apply.ts'
import { editBytes } from '../patch/edit.ts'
import { readEntry } from '../patch/entry.ts'
import type { PatchPlan, Placeholders } from '../patch/plan.ts'
import { TextFile } from '../patch/text-file.ts'
import { hasPlaceholder } from '../secrets/placeholders.ts'
import type { ThreadSecrets } from '../secrets/thread-secrets.ts'
import { seenFrom } from './exploration.ts'
import type { ToolContext } from './tool.ts'

type Mending = Pick<ToolContext, 'cwd' | 'gate' | 'secrets' | 'journal'>

/** Lets a patch be written against the files as the model sees them. */
export const placeholdersOf = (secrets: ThreadSecrets): Placeholders => ({
  hide: (text) => secrets.hide(secrets.unhide(text)),
  async restorerFor(real, written, before) {
    if (!hasPlaceholder(written)) return (text) => text
    const { restore, strays } = await secrets.restorerFor(real, written, textOf(before))
    if (strays.length === 0) return restore
    throw new Refusal(
      `${strays[0]} is a placeholder for no value that ${real} has held, so nothing was written. ` +
        'Have the code read the value from its file or the environment. In an example, write a made-up value.',
    )
  },
})

/** Null if there is nothing to put back. */
async function planMending(real: string, secrets: ThreadSecrets): Promise<PatchPlan | null> {
  const entry = await readEntry(real)
  if (entry.kind !== 'file') return null
  const { restore } = await secrets.restorerFor(real, textOf(entry.bytes))
  const file = new TextFile(entry.bytes)
  const edits = Array.from({ length: file.lineCount }, (_, at) => ({
    start: at,
    end: at + 1,
    added: [restore(file.line(at))],
  }))
  const changed = edits.filter(({ start, added }) => added[0] !== file.line(start))
  if (changed.length === 0) return null
  const step = { kind: 'rewrite', path: real, before: entry.bytes, after: editBytes(file, changed, real) } as const
  return { changes: [], steps: [step], found: new Map([[real, entry]]) }
}

/**
 * A command writes a placeholder as it stands, since no value can be spliced safely into every script. This puts the
 * values back afterwards, and returns what the model should know of that.
 */
export async function mendFiles({ cwd, gate, secrets, journal }: Mending): Promise<string> {
  let notes = ''
  for (const real of await secrets.refresh()) {
    try {
      gate.checkPath(real, 'write')
    } catch {
      continue
    }
    try {
      const plan = await planMending(real, secrets)
      if (!plan) continue
      await journal((each) => applyPlan(plan, each))
      notes += `\n[${seenFrom(cwd, real)} now has the real values in place of their placeholders.]`
    } catch (error) {
      notes += `\n[${seenFrom(cwd, real)} still has placeholders in place of its values. ${messageOf(error)}]`
    }
  }
  return notes
}
