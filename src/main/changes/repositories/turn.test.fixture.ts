import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { describeChanges, type RepositoryChange } from '../../../shared/repositories.ts'
import { projectWith } from '../snapshots/project.test.fixture.ts'
import { reverseChanges } from './reverse.ts'
import { RepositoryWatch, type WatchOptions } from './watch.ts'

/** `c NAME` commits a new file. */
const PRELUDE = 'c() { echo "$1" > "$1"; git add "$1"; git commit -qm "$1"; }\n'
export const PRUNE = 'git reflog expire --expire=now --all; git gc -q --prune=now'

/** A command of the turn's, one that shows no evidence, or what the user does between two. */
export type Step = string | { slow: string } | { user: string }

/** A real repository on `main`, with the commits `a` and `b`. */
export function repositoryWith(setUp = '', init = '') {
  const project = projectWith()
  const { root, snapshots } = project
  const sh = (script: string) => project.sh(PRELUDE + script)
  // Or every commit would start a second git, to see whether it is time to pack.
  fs.writeFileSync(project.user.path('.gitconfig'), '[maintenance]\nauto = false\n')
  sh(`git init -q --template= -b main ${init}; c a; c b\n${setUp}`)
  let turns = 0

  const nested = () => fs.globSync('*/**/.git', { cwd: root }).map((path) => dirname(join(root, path)))
  const optionsFor = (more: Partial<WatchOptions> = {}): WatchOptions => ({
    ...{ snapshots, owner: `turn ${turns++}`, roots: () => [root], nested },
    ...more,
  })

  async function run(watch: RepositoryWatch, ...steps: Step[]) {
    for (const step of steps) {
      if (typeof step !== 'string' && 'user' in step) sh(step.user)
      else {
        const close = await watch.open({ background: false })
        sh(typeof step === 'string' ? step : step.slow)
        await close(typeof step === 'string')
      }
    }
  }

  async function finish(watch: RepositoryWatch, background = false) {
    const changes = await watch.finish({ background })
    await watch.release()
    if (watch.failures.size > 0) throw new Error([...watch.failures.values()].join())
    return changes
  }

  async function turn(...steps: Step[]) {
    const watch = new RepositoryWatch(optionsFor())
    await run(watch, ...steps)
    return finish(watch)
  }

  /** Each outcome in a few words. The preview must have foretold them. */
  async function reverse(changes: RepositoryChange[], direction: 'undo' | 'redo') {
    const outcomes = async (preview: boolean) =>
      (await reverseChanges(snapshots, changes, { direction, preview })).map(({ outcome }) =>
        Object.values(outcome)
          .filter(Boolean)
          .join(' ')
          .replace(/-[0-9a-f]{7}$/, ''),
      )
    const [foretold, done] = [await outcomes(true), await outcomes(false)]
    if (foretold.join() !== done.join()) throw new Error(`The preview said ${foretold.join()}, not ${done.join()}`)
    return done
  }

  return {
    ...{ ...project, sh, optionsFor, run, finish, turn },
    words: describeChanges,
    undo: (changes: RepositoryChange[]) => reverse(changes, 'undo'),
    redo: (changes: RepositoryChange[]) => reverse(changes, 'redo'),
    /** Throws if an object is missing. Branches that an undo made to keep commits are left out. */
    state: (folder = '.') =>
      sh(`cd ${folder}; git rev-list --objects --quiet --all --missing=allow-promisor
        git for-each-ref | grep -v -e -undone- || :; git symbolic-ref -q HEAD || git rev-parse HEAD
        git stash list --format='%H %gs'; git ls-files --stage -t`),
  }
}
