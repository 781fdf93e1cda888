import type { CheckMark } from '../../../shared/evidence.ts'
import type { ItemId, TurnId } from '../../../shared/ids.ts'
import type { Exit } from '../../sandbox/command.ts'
import type { Store } from '../../store/store.ts'
import { definesChecks, isTestFile, looksGenerated } from '../checks/paths.ts'
import { folderOf, recognizeChecks } from '../checks/recognize.ts'
import type { Edit } from '../snapshots/states.ts'
import type { Company } from './ledger.ts'
import type { TurnChanges } from './turn-changes.ts'

export interface Check {
  command: string
  cwd: string
}

interface Started extends Check {
  itemId: ItemId
  session: number
}

export interface Testimony {
  /** Known from the start, so that the model can be told. */
  masked: string | null
  end(exit: Exit): Promise<CheckMark>
}

const REWRITES = /\s(--fix|--write|-u|--update\S*)(\s|$)/

/** Decides which of a turn's commands count as checks, and pins each to the files that it ran on. */
export class Witness {
  readonly #store: Store
  readonly #turnId: TurnId
  readonly #changes: TurnChanges
  readonly #required: () => Check[]
  /** Check and path, for each file that changed while that check ran. */
  readonly #changedBefore = new Set<string>()

  constructor(store: Store, turnId: TurnId, changes: TurnChanges, required: () => Check[]) {
    this.#store = store
    this.#turnId = turnId
    this.#changes = changes
    this.#required = required
  }

  /** Call before the command starts. Null when it holds no check. */
  async begin({ itemId, session, command, cwd }: Started): Promise<Testimony | null> {
    const found = await recognizeChecks(command, cwd, this.#required())
    if (!found) return null
    const { alone, partial } = found
    const checks = found.checks.filter(
      ({ key, configured }) => configured !== null || this.#changes.follows(folderOf(key)),
    )
    const masked =
      found.masked ?? (checks.length === 0 ? 'It did not run in a granted folder, or its folder cannot be told.' : null)
    if (masked) return { masked, end: () => Promise.resolve({ snapshot: null, voided: masked }) }

    // No snapshot says who wrote a file, so a check's own writing is told by its kind, and by its doing so again.
    const rewrites = REWRITES.test(command) || checks.some(({ kind }) => kind === 'build')
    const identity = checks.map(({ key }) => key).join()
    const isOwn = ({ path, before }: Edit, company: Company): boolean => {
      if (company === 'patch') return false
      if (looksGenerated(path)) return true
      if (company === 'command') return false
      const isNewOutput = before === 'absent' && !isTestFile(path) && !definesChecks(path)
      return (
        rewrites || isNewOutput || (!alone && company === 'own-call') || this.#changedBefore.has(`${identity} ${path}`)
      )
    }
    const foreign = new Set<string>()
    const disowns = (edit: Edit, company: Company): boolean => !isOwn(edit, company) && Boolean(foreign.add(edit.path))

    const stop = await this.#changes.observe({ session, disowns })
    return {
      masked: null,
      end: async ({ code, ended }) => {
        const observed = stop()
        // Stop must not wait for a scan.
        if (ended && ended !== 'timeout') return { snapshot: null, voided: 'It was stopped.' }
        const trees = await observed
        if (!trees) return { snapshot: null, voided: 'It ended after its turn.' }
        const snapshot = trees[this.#changes.projectRoot] ?? null
        for (const path of foreign) this.#changedBefore.add(`${identity} ${path}`)
        const [edited] = foreign
        const exitCode = ended ? null : code
        // A void failure proves nothing, but it must not be forgotten either.
        if (!edited || exitCode !== 0)
          this.#store.runs.add(this.#turnId, {
            itemId,
            command,
            cwd,
            checks,
            alone,
            partial,
            exitCode,
            trees: edited ? null : trees,
          })
        return { snapshot, voided: edited ? `${edited} was edited while it ran.` : null }
      },
    }
  }
}
