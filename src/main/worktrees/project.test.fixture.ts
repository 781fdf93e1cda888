import fs from 'node:fs'
import { join } from 'node:path'
import type { LandMethod, Start, Worktree } from '../../shared/worktrees.ts'
import { reviewed } from '../changes/diffs/lists.test.fixture.ts'
import { Home } from '../config/home.ts'
import { Shadows } from '../changes/snapshots/shadows.ts'
import { catchUp } from './catch-up.ts'
import { createWorktree } from './create.ts'
import { land } from './land.ts'
import { ownChanges } from './own-changes.ts'
import { withScratchGit } from './scratch-git.ts'
import type { Site } from './site.ts'
import { liveWorkIn, save } from './work.ts'

export { numbered } from '../changes/snapshots/project.test.fixture.ts'

export const saveWork = (site: Site, worktree: Worktree, message: string) =>
  withScratchGit(site, async (git) => save(git, await liveWorkIn(git, worktree), message))

/** A repository on `main` with these files committed. */
export function repositoryWith(files: Record<string, string | Uint8Array> = {}) {
  const place = reviewed(files)
  const site = { home: place.project, env: place.env }
  const shadows = new Shadows(new Home(place.env), place.env)
  const pathFor = (name: string) => place.at(`~/.warrant/worktrees/${name}`)

  /** Every byte of the user's checkout, index and branch. */
  function checkout() {
    const names = fs.readdirSync(place.project, { recursive: true, encoding: 'utf8' })
    const own = names.filter(
      (name) => !name.startsWith('.git/') || /^\.git\/(index.*|HEAD|refs\/heads\/main)$/.test(name),
    )
    return own.sort().map((name) => {
      const stats = fs.lstatSync(place.at(name))
      return [name, stats.mode, stats.isFile() && fs.readFileSync(place.at(name), 'latin1')]
    })
  }

  return {
    ...place,
    site,
    pathFor,
    checkout,
    shadowOf: (folder: string) => shadows.of(folder),
    start: (name = 'task', start: Start = { kind: 'files' }) =>
      createWorktree(site, { path: pathFor(name), name, start }),
    /** Runs a script in a worktree, as its agent would. */
    inside: ({ path }: Worktree, script: string) => place.sh(`set -e; cd '${path}'; ${script}`),
    readIn: ({ path }: Worktree, name: string) => fs.readFileSync(join(path, name), 'utf8'),
    own: async (worktree: Worktree) =>
      (await ownChanges(site, worktree, shadows.of(worktree.path))).map(({ path }) => path),
    bringHome: async (worktree: Worktree, method: LandMethod, message = 'Bring it home') => {
      const caught = await catchUp(site, worktree, method, { markers: false })
      return land(site, caught.worktree, method, message, place.shadow)
    },
  }
}
