import { Refusal } from '../../shared/errors.ts'
import type { Result } from '../../shared/methods.ts'
import { describeChange, describeOutcome, isReversible } from '../../shared/repositories.ts'
import type { UndoChoice } from '../../shared/review.ts'
import type { Turn } from '../../shared/threads.ts'
import { withClient } from './client.ts'
import { quitSignal } from './signals.ts'
import { printable } from './text-output.ts'
import { findThread } from './thread.ts'

export interface UndoOptions {
  cd?: string
  /** Counts a thread's turns from 1. */
  turn?: number
  all?: boolean
  dryRun?: boolean
  skip?: string[]
  skipConflicts?: boolean
  replace?: string[]
}

const hasOwnChanges = ({ receipt }: Turn): boolean =>
  !receipt || receipt.changedCount > 0 || receipt.git.some(isReversible)

function chooseTurn(action: 'undo' | 'redo', { turns, lastUndone }: Result<'headless/turns'>, options: UndoOptions) {
  const lastToUndo =
    turns.findLast((turn) => (turn.undo === 'ready' || turn.undo === 'gone') && (options.all || hasOwnChanges(turn))) ??
    turns.findLast((turn) => turn.undo === 'ready')
  const turn = options.turn ? turns[options.turn - 1] : action === 'undo' ? lastToUndo : lastUndone
  if (turn) return turn
  throw new Refusal(options.turn ? `The thread has ${turns.length} turns.` : `The thread has no turn to ${action}.`)
}

/** `thread` is an id, or true for this folder's latest. */
export function undo(action: 'undo' | 'redo', thread: string | true, options: UndoOptions): Promise<number> {
  // Ctrl-C must not end it between two files.
  void quitSignal()
  return withClient({}, async (client) => {
    const threadId = await findThread(client, thread, options.cd, true)
    const turn = chooseTurn(action, await client.call('headless/turns', { threadId }), options)
    const reversal = { action, turnId: turn.id }
    const choice: UndoChoice = { picked: [], leftOut: options.skip ?? [], replaced: options.replace ?? [] }
    const first = await client.call('undo/preview', { ...reversal, ...choice })
    const known = new Set([...first.certain, ...first.uncertain])
    const stray = [...choice.leftOut, ...choice.replaced].find((path) => !known.has(path))
    if (stray) throw new Refusal(`That turn did not change ${stray}. Give the path as --dry-run shows it.`)
    const doubtful = first.git.filter(({ change }) => !change.certain).map(({ change }) => change.id)
    choice.picked = options.all ? [...first.uncertain, ...doubtful] : choice.replaced
    const preview = choice.picked.length > 0 ? await client.call('undo/preview', { ...reversal, ...choice }) : first
    const blocking = preview.conflicts.filter(({ blocks }) => blocks).map(({ path }) => path)
    const blocked = blocking.length > 0 && !options.skipConflicts
    if (!options.dryRun && !blocked)
      await client.call('undo/apply', { ...reversal, ...choice, leftOut: [...choice.leftOut, ...blocking] })

    const { files, git, kept, conflicts, warnings } = preview
    const done = [
      ...files.map(({ kind, path, renamedFrom }) =>
        renamedFrom ? `rename ${renamedFrom} -> ${path}` : `${kind} ${path}`,
      ),
      ...git.map((step) => `git: ${describeChange(step.change)}. ${describeOutcome(step, action)}`),
    ]
    if (options.dryRun || !blocked) for (const line of done) console.log(printable(line))
    const remedy = options.dryRun || blocked || done.length === 0 ? 'add --all' : 'redo, then undo with --all'
    const unpicked = first.uncertain.filter((path) => !choice.picked.includes(path) && !choice.leftOut.includes(path))
    const remark = (text: string): void => console.error(printable(text))
    for (const { path, why } of conflicts)
      if (!choice.replaced.includes(path) || blocking.includes(path)) remark(`conflict in ${path}: ${why}`)
    for (const { path, why } of kept) remark(`left ${path} as it is: ${why}`)
    for (const path of unpicked) remark(`left changes to ${path} that may not be the turn's; ${remedy} to include them`)
    warnings.forEach(remark)
    const ways = `Add --skip-conflicts to ${action} the rest, or --replace PATH to give up the later edits.`
    if (blocked) remark(`Nothing was changed. ${ways}`)
    else if (done.length === 0) remark(`There is nothing to ${action} in the files as they are now.`)
    return blocked ? 1 : 0
  })
}
