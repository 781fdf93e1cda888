import { Refusal } from '../../shared/errors.ts'
import { realFolder } from '../api/folders.ts'
import { settleOrphans } from '../threads/settling.ts'
import { inert } from './exec-progress.ts'
import { latestThread, namedThread, withEngine } from './headless.ts'
import { quitSignal } from './signals.ts'

export interface UndoOptions {
  cd?: string
  /** Counts a thread's turns from 1. */
  turn?: number
  all?: boolean
  dryRun?: boolean
}

/** `thread` is an id, or true for this folder's latest. */
export function undo(action: 'undo' | 'redo', thread: string | true, options: UndoOptions): Promise<number> {
  // Ctrl-C must not end it between two files.
  void quitSignal()
  return withEngine(false, {}, async (engine) => {
    const { store } = engine
    const cwd = await realFolder(options.cd ?? '.')
    const { id } = thread === true ? latestThread(engine, cwd) : namedThread(engine, thread)
    await settleOrphans(engine, id)
    const turns = store.turns.all(id)
    const latest =
      action === 'undo'
        ? turns.findLast((turn) => turn.undo === 'ready' || turn.undo === 'gone')
        : store.turns.lastUndone(id)
    const turn = options.turn ? turns[options.turn - 1] : latest
    if (!turn)
      throw new Refusal(options.turn ? `The thread has ${turns.length} turns.` : `The thread has no turn to ${action}.`)

    const reversal = { action, turnId: turn.id }
    const first = await engine.undo.preview(reversal, [])
    const picked = options.all ? first.uncertain : []
    const { files, kept, conflicts, warnings } = picked.length > 0 ? await engine.undo.preview(reversal, picked) : first
    if (!options.dryRun) await engine.undo.apply(reversal, picked)
    for (const { kind, path, renamedFrom } of files)
      console.log(inert(renamedFrom ? `rename ${renamedFrom} -> ${path}` : `${kind} ${path}`))
    const remedy = options.dryRun ? 'add --all' : 'redo, then undo with --all'
    const remarks = [
      ...conflicts.map(({ path, why }) => `conflict in ${path}: ${why}`),
      ...kept.map(({ path, why }) => `left ${path} as it is: ${why}`),
      ...(options.all
        ? []
        : first.uncertain.map(
            (path) => `left changes to ${path} that may not be the turn's; ${remedy} to include them`,
          )),
      ...warnings,
    ]
    for (const remark of remarks) console.error(inert(remark))
    return conflicts.length > 0 ? 1 : 0
  })
}
