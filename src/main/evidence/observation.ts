import type { Side, TestGroup, Weakening } from '../../shared/evidence.ts'
import type { Results, Tally } from './results.ts'

/** Something that the runs show about one test. */
export interface Observation {
  key: string
  test: Tally
  group: TestGroup
  weakening?: Weakening
  /** The sides whose single run it rests on, which are worth running once more. */
  restsOn?: Side[]
}

/** Without a change to tests, `oldCode` is `old` and `oldTests` is `check`. */
export type Sides = Record<Side, Results>

export const entriesOf = ({ tests }: Results) => [...tests].map(([key, test]) => ({ key, test }))
