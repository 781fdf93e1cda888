import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { ThreadId } from '../../shared/ids.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Store } from '../store/store.ts'
import { attempt } from '../system/attempt.ts'
import type { Archive } from './archive.ts'
import type { Receipts } from './receipts.ts'
import type { Threads } from './threads.ts'
import type { Timeline } from './timeline.ts'

/** The title of the thread that keeps a run's changes. */
export const EPHEMERAL = 'Ephemeral run'

const ERASED =
  'This run was ephemeral. Its conversation is erased, and only its changes are kept, so that you can undo them.'

/** A receipt quotes commands, and its proof goes with the thread's files. */
function withoutWords({ receipt, ...turn }: Turn): Turn {
  const bare = { verdict: 'unverified', reason: 'Its checks were not kept.', proof: null } as const
  return { ...turn, error: null, receipt: receipt && { ...receipt, ...bare, checks: [], notes: [] } }
}

/**
 * Threads that are erased when their run ends. A command may destroy only what Warrant can bring back, so their
 * changes outlast them, in an archived thread without words.
 */
export function createEphemeral(
  store: Store,
  warrantHome: WarrantHome,
  timeline: Timeline,
  receipts: Receipts,
  threads: Threads,
  archive: Archive,
) {
  /** An empty file `THREAD.INSTANCE` for each, by which the next process finds one whose run was killed. */
  const folder = warrantHome.file('ephemeral')
  const markOf = (id: ThreadId, instance: string): string => path.join(folder, `${id}.${instance}`)

  function begin({ id }: Thread): void {
    mkdirSync(folder, { recursive: true })
    writeFileSync(markOf(id, store.instances.claim()), '')
  }

  function keepChanges({ id, projectId, cwd }: Thread): ThreadId | null {
    const turns = store.turns.all(id).filter(({ undo }) => undo === 'ready')
    if (turns.length === 0) return null
    const kept = store.threads.create(projectId, { cwd, title: EPHEMERAL, state: 'completed', archived: true })
    for (const turn of turns) {
      store.turns.move(turn.id, kept.id)
      store.turns.save(kept.id, withoutWords(turn))
      timeline.notice({ threadId: kept.id, turnId: turn.id }, 'info', ERASED)
    }
    return kept.id
  }

  /** Returns the thread that holds its changes, if it made any. */
  async function end(id: ThreadId, instance: string = store.instances.self): Promise<ThreadId | null> {
    let kept: ThreadId | null = null
    if (store.threads.find(id)) {
      await threads.unload(id)
      await receipts.complete(id)
      kept = store.transaction(() => keepChanges(store.threads.get(id)))
      await archive.delete(id)
    }
    rmSync(markOf(id, instance), { force: true })
    return kept
  }

  /** Returns what the user should hear. */
  async function endAbandoned(): Promise<string[]> {
    const told: string[] = []
    for (const mark of attempt(() => readdirSync(folder)) ?? []) {
      const [name, instance = ''] = mark.split('.')
      const id = ThreadId.safeParse(name).data
      if (!id || store.instances.isAlive(instance)) continue
      const kept = await end(id, instance).catch(console.error)
      if (kept) told.push(`An ephemeral run was cut off. To take back its changes: warrant undo ${kept}`)
    }
    return told
  }

  return { begin, end, endAbandoned }
}
