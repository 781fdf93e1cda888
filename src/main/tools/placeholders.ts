import { messageOf, Refusal } from '../../shared/errors.ts'
import { applyPlan } from '../patch/apply.ts'
import { readEntry } from '../patch/entry.ts'
import type { ModelView } from '../patch/plan.ts'
import { hasPlaceholder, PLACEHOLDER } from '../secrets/placeholders.ts'
import type { Restorer, ThreadSecrets } from '../secrets/thread-secrets.ts'
import { encodingOf } from '../system/encodings.ts'
import { textOf } from '../system/text.ts'
import { seenFrom, type ToolContext } from './tool.ts'

type Mending = Pick<ToolContext, 'cwd' | 'gate' | 'secrets' | 'journal'>

/** Lets an edit be written against the files as the model sees them. */
export const placeholdersOf = (secrets: ThreadSecrets): Omit<ModelView, 'knows'> => ({
  placeholder: PLACEHOLDER,
  hide: (text) => secrets.hide(secrets.unhide(text)),
  async restorerFor(real, written, before) {
    if (!hasPlaceholder(written)) return (text) => text
    const { restore, strays } = await secrets.restorerFor(real, written, textOf(before))
    if (restore(written).includes('\ufffd') && !written.includes('\ufffd'))
      throw new Refusal(`A value for ${real} is not UTF-8, so nothing was written. Write the line with a command.`)
    if (strays.length === 0) return restore
    throw new Refusal(
      `${strays[0]} is a placeholder for no value that ${real} has held, so nothing was written. ` +
        'Have the code read the value from its file or the environment. In an example, write a made-up value.',
    )
  },
})

/** Every other byte stays as it is. */
function withValues(bytes: Buffer, { restore, restoreBytes }: Restorer): Buffer {
  const encoding = encodingOf(bytes)
  if (encoding.width === 1) return Buffer.from(restoreBytes(bytes.toString('latin1')), 'latin1')
  return encoding.encode(restore(encoding.decode(bytes)))
}

/** Returns what the model should know of it. */
async function mend(real: string, { secrets, journal }: Mending): Promise<string[]> {
  const entry = await readEntry(real)
  if (entry.kind !== 'file') return []
  const restorer = await secrets.restorerFor(real, textOf(entry.bytes))
  const remarks = restorer.strays
    .slice(0, 1)
    .map((stray) => `has ${stray} as plain text: Warrant has no value to put there.`)
  const after = withValues(entry.bytes, restorer)
  if (after.equals(entry.bytes)) return remarks
  const step = { kind: 'rewrite', path: real, before: entry.bytes, after } as const
  await journal((each) => applyPlan({ changes: [], steps: [step], found: new Map([[real, entry]]) }, each))
  return ['now has the real values in place of their placeholders.', ...remarks]
}

/**
 * A command writes a placeholder as it stands, since no value can be spliced safely into every script. This puts the
 * values back afterwards, and returns what the model should know of that. The secrets must have been refreshed since.
 */
export async function mendFiles(context: Mending): Promise<string> {
  let told = ''
  for (const real of context.secrets.takeUnmended()) {
    try {
      context.gate.checkPath(real, 'write')
    } catch {
      continue
    }
    const remarks = await mend(real, context).catch((error: unknown) => [
      `still has placeholders in place of its values. ${messageOf(error)}`,
    ])
    for (const remark of remarks) told += `\n[${seenFrom(context.cwd, real)} ${remark}]`
  }
  return told
}

/** For whatever may have written files, and is no command. */
export const refreshAndMend = (context: Mending): Promise<string> =>
  context.secrets.refresh().then(() => mendFiles(context))
