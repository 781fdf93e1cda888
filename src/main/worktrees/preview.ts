import { Refusal } from '../../shared/errors.ts'
import type { LandingPreview, LandMethod, Worktree } from '../../shared/worktrees.ts'
import { withDiscarded } from './applied.ts'
import { mergedWith } from './catch-up.ts'
import { countCommits } from './commits.ts'
import { planLanding } from './land.ts'
import { destinationOf } from './obstacles.ts'
import { withScratchGit } from './scratch-git.ts'
import type { Site } from './site.ts'
import { unresolvedIn } from './three-way.ts'
import { goneMessage, targetOf, workIn } from './work.ts'

/** Tries the catch-up and the landing, and changes nothing. */
export function previewLanding(
  site: Site,
  worktree: Worktree,
  method: LandMethod,
): Promise<Pick<LandingPreview, 'conflicts' | 'blocker' | 'commits' | 'behind'>> {
  return withScratchGit(site, async (git) => {
    const { checkout, ...seen } = await withDiscarded(git, await workIn(git, worktree))
    const target = targetOf(seen)?.commit
    const [commits, behind, unresolved] = await Promise.all([
      countCommits(git, '--no-merges', seen.head, `^${seen.base}`),
      target ? countCommits(git, target, `^${seen.head}`, `^${seen.base}`) : 0,
      unresolvedIn(git, seen.base, seen.tree),
    ])
    const preview = { conflicts: unresolved, blocker: null, commits, behind }
    if (!checkout) return { ...preview, blocker: goneMessage(worktree) }
    try {
      const work = { ...seen, checkout }
      const destination = await destinationOf(git, work, method)
      if (unresolved.length > 0) return preview
      const { tree, onto, conflicts } = await mergedWith(git, work, method, destination)
      if (conflicts.length === 0) await planLanding(git, work, method, destination, onto, tree)
      return { ...preview, conflicts }
    } catch (error) {
      if (error instanceof Refusal) return { ...preview, blocker: error.message }
      throw error
    }
  })
}
