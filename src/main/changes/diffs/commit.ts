import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import { unfinishedIn } from '../../git/checkouts.ts'
import { fields, lineOf, noMode, noObject, splitRecord, terminated } from '../../git/formats.ts'
import { runHook } from '../../git/hooks.ts'
import { headOf, type Repository } from '../../git/repository.ts'
import { type GitCall, runGit, tryGit } from '../../git/run.ts'
import { inBatches } from '../../system/disk.ts'
import type { Environment } from '../../system/environment.ts'
import { readRealFile } from '../../system/real-path.ts'
import type { SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import type { Candidate } from './change.ts'
import { readWorkFile } from './uncommitted.ts'

const LONGEST_MESSAGE = 16 * 1024 * 1024

/** Hooks belong in the sandbox and the user's key does not, so the steps of `git commit` are taken one by one. */
export interface Committer {
  repository: Repository
  /** For every step that can run a hook or a filter. */
  hooked: GitCall
  /** For `commit-tree`, which runs neither. It names the author and signs. */
  author: GitCall
  signs: boolean
  /** Hears of what went wrong once the commit was made. */
  warn: (text: string) => void
  /** Gives the commit up, unless the branch has moved already. */
  signal?: AbortSignal | undefined
}

const askGit = async (args: string[], call: GitCall): Promise<string> => lineOf(await runGit(args, call))

/** Builds the commit in an index of its own, so that the user's is touched only once the commit exists. */
export async function commitFiles(
  snapshots: SnapshotRepository,
  parts: Candidate[],
  message: string,
  committer: Committer,
): Promise<string> {
  const { repository, hooked, author, signal } = committer
  refuseIfBusy(repository)
  const head = await headOf(snapshots.root, author.env)
  if (!head) throw new Refusal('git cannot read HEAD in this repository.')
  const parent = head.revision
  const pathOf = ({ after }: Candidate): string => repository.prefix + after.path

  const index = join(repository.gitFolder, `warrant-index-${randomUUID()}`)
  try {
    const env = { ...hooked.env, ...(await authorVariables(author)), GIT_INDEX_FILE: index, GIT_EDITOR: ':' }
    const own = { ...hooked, env, signal }
    // It starts from the user's, whose file times spare git from reading every file again.
    if (parent) await runGit(['read-tree', `--index-output=${index}`, '--reset', '-i', parent], hooked)
    const committed = await entriesOf(own)
    const update = (options: string[], absent: boolean) => {
      const input = terminated(parts.filter(({ after }) => (after.state === 'absent') === absent).map(pathOf))
      return input ? runGit(['update-index', ...options, '-z', '--stdin'], { ...own, input }) : null
    }
    const refuseIfChanged = () =>
      inBatches(parts, async (part) => {
        const hasSameBase = (committed.get(pathOf(part)) ?? '') === part.standing?.committed
        if (hasSameBase && (await isAsListed(snapshots, part, hooked))) return
        throw new Refusal(`${part.after.path} changed after it was listed. Nothing was committed: look at it again.`)
      })
    await refuseIfChanged()
    await update(['--force-remove'], true)
    await update(['--add'], false)
    await refuseIfChanged()

    await runHook('pre-commit', [], own)
    const text = await messageAfterHooks(message, repository, own)
    const tree = await askGit(['write-tree'], own)
    const entries = await entriesOf(own)
    if (isDeepStrictEqual(entries, committed)) throw new Refusal('There is nothing left to commit.')
    const options = [...(parent ? ['-p', parent] : []), ...(committer.signs ? ['-S'] : [])]
    const signing = { ...author, input: text, signal }
    const commit = await askGit(['commit-tree', ...options, '--end-of-options', tree], signing)
    if (!isDeepStrictEqual(await headOf(snapshots.root, author.env), head))
      throw new Refusal('The branch changed meanwhile. Nothing was committed: try again.')
    const logged = `commit${parent ? '' : ' (initial)'}: ${text.toString().split('\n', 1).join('').slice(0, 1000)}`
    await runGit(['update-ref', '-m', logged, 'HEAD', commit, parent ?? ''], hooked)

    const revision = await askGit(['rev-parse', '--short', commit], author)
    const none = `${noMode} ${noObject(repository.objectFormat)}`
    // A hook may have added files of its own.
    const changed = [...entries.keys(), ...committed.keys()].filter((path) => entries.get(path) !== committed.get(path))
    const paths = new Set([...parts.map(pathOf), ...changed])
    const input = terminated([...paths].map((path) => `${entries.get(path) ?? none}\t${path}`).sort())
    await runGit(['update-index', '-z', '--index-info'], { ...hooked, input }).catch((error: unknown) => {
      throw new Refusal(
        `Committed as ${revision}, but the index still has the old files. Unstage them with git restore --staged. ${messageOf(error)}`,
      )
    })
    await tryGit(['update-index', '-q', '--ignore-submodules', '--unmerged', '--refresh'], hooked)
    // As with git itself, this one cannot fail the commit.
    await runHook('post-commit', [], { ...hooked, signal }).catch((error: unknown) =>
      committer.warn(`Committed as ${revision}. ${messageOf(error)}`),
    )
    return revision
  } finally {
    await rm(index, { force: true })
  }
}

/** What `git commit` tells its hooks, some of which check the address. */
async function authorVariables(author: GitCall): Promise<Environment> {
  const [, name, email, date] = /^(.*) <(.*)> (.*)$/.exec(await askGit(['var', 'GIT_AUTHOR_IDENT'], author)) ?? []
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` }
}

async function messageAfterHooks(message: string, { gitFolder }: Repository, call: GitCall): Promise<Buffer> {
  const file = join(gitFolder, 'COMMIT_EDITMSG')
  // A command can leave a link under this name, so it is neither written nor read through one.
  await rm(file, { force: true })
  await writeFile(file, await runGit(['stripspace'], { ...call, input: message }), { flag: 'wx' })
  await runHook('prepare-commit-msg', [file, 'message'], call)
  await runHook('commit-msg', [file], call)
  const text = await runGit(['stripspace'], { ...call, input: await readRealFile(file, LONGEST_MESSAGE) })
  if (text.length === 0) throw new Refusal('A hook left the message empty. Nothing was committed.')
  return text
}

function refuseIfBusy({ gitFolder, index }: Repository): void {
  // A commit is a usual step of these.
  const busy = unfinishedIn(gitFolder, ['rebase', 'cherry-pick or revert', 'bisect'])
  if (busy) throw new Refusal(`A ${busy} is in progress. Finish or abort it with git first.`)
  if (existsSync(`${index}.lock`))
    throw new Refusal(`Another git command is at work here. If none is, remove ${index}.lock.`)
}

async function isAsListed(snapshots: SnapshotRepository, { after, standing }: Candidate, call: GitCall) {
  const file = join(snapshots.root, after.path)
  const now = await readWorkFile(file, () => after.state !== 'uncaptured')
  if ((now?.stamp ?? '') === standing?.stamp) return true
  // A file that was taken out of the index and is ignored is deleted for git, though it is still there.
  return after.state === 'absent' && (await tryGit(['check-ignore', '-q', '--', file], call)).code === 0
}

/** Each path of the index, with its mode and blob. */
async function entriesOf(call: GitCall): Promise<Map<string, string>> {
  const records = fields(await runGit(['ls-files', '--stage', '-z'], call))
  return new Map(records.map(splitRecord).map(({ path, words: [mode, blob] }) => [path, `${mode} ${blob}`]))
}
