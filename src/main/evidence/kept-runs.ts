import { globSync } from 'node:fs'
import path from 'node:path'
import type { CheckKind } from '../../shared/evidence.ts'
import type { CheckMemory } from '../store/evidence.ts'
import { digestOf } from '../system/digest.ts'
import { stampAt } from '../system/disk.ts'
import type { CheckContext } from './context.ts'
import type { Check } from './plan.ts'
import type { Run } from './records.ts'

type Context = Pick<CheckContext, 'store' | 'threadId' | 'root' | 'records' | 'granted' | 'gate'>

/** Each changes when a package is installed or removed. */
const INSTALLED = [
  'node_modules/{.package-lock.json,.modules.yaml,.yarn-integrity,.yarn-state.yml}',
  '{.venv,venv}/lib/*/site-packages/*.dist-info/RECORD',
]

/** Stands for what a run depends on beside the project's files: its grants, and the packages installed there. */
export function surroundingsOf({ root, granted }: Context, folder = ''): string {
  const installed = [...new Set([root, path.join(root, folder)])].flatMap((cwd) =>
    globSync(INSTALLED, { cwd }).map((file) => `${file} ${stampAt(path.join(cwd, file))}`),
  )
  return digestOf([...new Set(granted())].sort(), installed.sort())
}

export type KeptRuns = ReturnType<typeof keptRuns>

/** The runs that need no repeating. `files` names what a run saw: a snapshot, or a view. */
export function keptRuns(context: Context) {
  const { store, threadId, records, gate } = context
  const used = new Set<string>()
  const kept = () => store.checkMemory.of(threadId).kept

  function keyOf({ command, folder }: Check, files: string): string {
    const key = digestOf(command, folder, files, gate.mode, surroundingsOf(context, folder))
    used.add(key)
    return key
  }

  function retain(stays: (key: string, run: CheckMemory['kept'][string]) => boolean): void {
    const all = Object.entries(kept())
    const staying = all.filter(([key, run]) => stays(key, run))
    if (staying.length < all.length) store.checkMemory.update(threadId, { kept: Object.fromEntries(staying) })
  }

  return {
    async find(check: Check, files: string): Promise<Run | null> {
      const found = kept()[keyOf(check, files)]
      return found ? records.run(found.runId) : null
    },
    keep(check: Check, files: string, run: Run, inView: boolean): void {
      if (run.ending !== 'finished') return
      const entry = { runId: run.id, kind: check.kind, inView }
      store.checkMemory.update(threadId, { kept: { ...kept(), [keyOf(check, files)]: entry } })
    },
    /** Those of checks of these kinds, or else all. */
    drop: (kinds?: CheckKind[]) => retain((_key, { kind }) => kinds !== undefined && !kinds.includes(kind)),
    /** A command may have changed what no snapshot holds, such as a build. The runs on the old files stay. */
    dropPresent: () => retain((_key, { inView }) => inView),
    dropUnused: () => retain((key) => used.has(key)),
  }
}
