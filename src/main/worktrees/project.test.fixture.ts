import fs from 'node:fs'
import { join } from 'node:path'
import { ThreadId } from '../../shared/ids.ts'
import type { LandMethod, Start, Worktree } from '../../shared/worktrees.ts'
import { reviewed } from '../changes/diffs/lists.test.fixture.ts'
import { SnapshotRepositories } from '../changes/snapshots/snapshot-repositories.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { withJournal } from '../journal/journal.test.fixture.ts'
import { eraseWorktree, forgetWorktree, removeWorktree } from './archive.ts'
import { catchUp, tryMerge } from './catch-up.ts'
import type { Checkout } from './checkout.ts'
import { createWorktree } from './create.ts'
import { land } from './land.ts'
import { changeWorktree, withWorktree } from './open.ts'
import type { Writer } from './outcome.ts'
import { sync } from './sync.ts'
import { ownPaths, workIn } from './work.ts'

export { numbered } from '../changes/snapshots/project.test.fixture.ts'

/** A repository on `main` with these files committed. */
export function repositoryWith(files: Record<string, string | Uint8Array> = {}) {
  const place = reviewed(files)
  const checkout = { root: place.project, env: place.env }
  const snapshotRepositories = new SnapshotRepositories(new WarrantHome(place.env), place.env)
  const pathFor = (name: string) => place.at(`~/.warrant/worktrees/${name}`)

  /** Every byte of the user's checkout, index and branch. */
  function usersFiles() {
    const names = fs.readdirSync(place.project, { recursive: true, encoding: 'utf8' })
    const own = names.filter(
      (name) => !name.startsWith('.git/') || /^\.git\/(index.*|HEAD|refs\/heads\/main)$/.test(name),
    )
    return own.sort().map((name) => {
      const stats = fs.lstatSync(place.at(name))
      return [name, stats.mode, stats.isFile() && fs.readFileSync(place.at(name), 'latin1')]
    })
  }

  const writing = <Result>(write: (writer: Writer) => Promise<Result>) =>
    withJournal((journal) => write({ threadId: ThreadId.parse('thread'), journal, snapshotRepositories }))

  return {
    ...place,
    writing,
    checkout,
    pathFor,
    usersFiles,
    snapshotsOf: (folder: string) => snapshotRepositories.of(folder),
    start: (name = 'task', start: Start = { kind: 'files' }) =>
      createWorktree(checkout, { path: pathFor(name), name, start }),
    /** Runs a script in a worktree, as its agent would. */
    inside: ({ path }: Worktree, script: string) => place.sh(`set -e; cd '${path}'; ${script}`),
    readIn: ({ path }: Worktree, name: string) => fs.readFileSync(join(path, name), 'utf8'),
    own: (worktree: Worktree) =>
      withWorktree(checkout, worktree, async (git, state) => ownPaths(git, await workIn(git, worktree, state))),
    landWork: async (worktree: Worktree, method: LandMethod, message = 'Bring it home', to: Checkout = checkout) => {
      const order = { method, message, approved: (await tryMerge(to, worktree, method)).tree }
      const outcome = await writing((writer) => land(to, worktree, order, writer))
      return { worktree: outcome.worktree, ...outcome.landed }
    },
    catchUp: (worktree: Worktree, method: LandMethod) =>
      writing((writer) => catchUp(checkout, worktree, method, writer)),
    /** As after a turn. */
    sync: (worktree: Worktree) => changeWorktree(checkout, worktree, (git, state) => sync(git, worktree.branch, state)),
    erase: async (worktree: Worktree) => {
      await removeWorktree(checkout, worktree)
      await forgetWorktree(checkout, worktree)
      await eraseWorktree(worktree.path)
    },
  }
}
