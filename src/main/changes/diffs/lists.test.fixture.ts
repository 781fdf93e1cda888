import { onTestFinished } from 'vitest'
import { scratch } from '../../../../test/scratch.ts'
import { WarrantHome } from '../../config/warrant-home.ts'
import { withJournal } from '../../journal/journal.test.fixture.ts'
import { writeReversal } from '../snapshots/restore.ts'
import { planReversal } from '../snapshots/reversal.ts'
import { SnapshotRepositories } from '../snapshots/snapshot-repositories.ts'
import { ChangeLists } from './lists.ts'

/** A repository with these files committed. The project is its `folder`. */
export function reviewed(files: Record<string, string | Uint8Array> = {}, folder = '.') {
  const place = scratch()
  for (const [name, content] of Object.entries(files)) place.write(name, content)
  place.sh('git add . && git commit -q --allow-empty -m files')
  const snapshotRepositories = new SnapshotRepositories(new WarrantHome(place.env), place.env)
  onTestFinished(() => snapshotRepositories.close())
  const snapshots = snapshotRepositories.of(place.at(folder))
  const lists = new ChangeLists()
  const uncommitted = () => lists.uncommitted(snapshots, place.env)
  return {
    ...place,
    snapshots,
    lists,
    uncommitted,
    editsOf: async (act: () => unknown) => {
      const before = await snapshots.capture({ owner: 'turn', thorough: true })
      act()
      const after = await snapshots.capture({ owner: 'turn', thorough: true })
      return (await snapshots.diff(before, after)).map((edit) => ({ ...edit, certain: true }))
    },
    async revert(id: string, hunk: number | null = null) {
      const { groups } = await planReversal([await lists.toRevert(id, hunk, 'revert')], 'revert')
      await withJournal((journal) => journal.whole(() => writeReversal(groups, Date.now(), journal)))
    },
    idsOf: async (...paths: string[]) =>
      (await uncommitted()).files.filter(({ path }) => paths.includes(path)).map(({ id }) => id),
  }
}

export const numbered = (count: number, ending = '\n'): string =>
  Array.from({ length: count }, (_, index) => `line ${index + 1}${ending}`).join('')
