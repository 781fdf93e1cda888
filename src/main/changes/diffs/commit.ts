import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { cp, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import type { Environment } from '../../config/home.ts'
import { fields, noMode, noObject, terminated } from '../../git/formats.ts'
import { inBatches } from '../snapshots/disk.ts'
import type { Shadow } from '../snapshots/shadow.ts'
import type { Candidate } from './change.ts'
import { type GitCall, runGit, tryGit } from './git.ts'
import { headOf, type Repository, repositoryOf, withoutRedirects } from './repository.ts'
import { readWorkFile } from './work-file.ts'

const unfinished = { MERGE_HEAD: 'merge', CHERRY_PICK_HEAD: 'cherry-pick', REVERT_HEAD: 'revert' }

/** Builds the commit in an index of its own, so that the user's is touched only once the commit exists. */
export async function commitFiles(
  shadow: Shadow,
  parts: Candidate[],
  message: string,
  environment: Environment,
): Promise<string> {
  const repository = await repositoryOf(shadow.root, environment)
  refuseIfBusy(repository)
  async function revisionNow(): Promise<string | null> {
    const head = await headOf(shadow.root, environment)
    if (!head) throw new Refusal('git cannot read HEAD in this repository.')
    return head.revision
  }
  const parent = await revisionNow()
  const pathOf = ({ after }: Candidate): string => repository.prefix + after.path
  const usual: GitCall = {
    cwd: repository.top,
    env: { ...withoutRedirects(environment), GIT_TERMINAL_PROMPT: '0' },
    hooks: true,
  }

  const index = join(repository.gitFolder, `warrant-index-${randomUUID()}`)
  try {
    const own = { ...usual, env: { ...usual.env, GIT_INDEX_FILE: index } }
    // The copy's file times spare git from reading every file again.
    if (existsSync(repository.index)) await cp(repository.index, index, { preserveTimestamps: true, dereference: true })
    await runGit(['read-tree', ...(parent ? ['--reset', '-i', parent] : ['--empty'])], own)
    const committed = await entriesOf(own)
    const update = (options: string[], absent: boolean) => {
      const input = terminated(parts.filter(({ after }) => (after.state === 'absent') === absent).map(pathOf))
      return input ? runGit(['update-index', ...options, '-z', '--stdin'], { ...own, input }) : null
    }
    const refuseIfChanged = () =>
      inBatches(parts, async (part) => {
        if ((committed.get(pathOf(part)) ?? '') === part.standing?.committed && (await isAsListed(shadow, part, usual)))
          return
        throw new Refusal(`${part.after.path} changed after it was listed. Nothing was committed: look at it again.`)
      })
    await refuseIfChanged()
    await update(['--force-remove'], true)
    await update(['--add'], false)
    await refuseIfChanged()
    if ((await revisionNow()) !== parent)
      throw new Refusal('Another commit was made meanwhile. Nothing was committed: try again.')

    const failure = await runGit(['commit', '--quiet', '--cleanup=whitespace', '--file=-'], {
      ...own,
      input: message,
    }).then(
      () => null,
      (error: unknown) => error,
    )
    // A post-commit hook that hangs is stopped after the commit exists.
    if (failure && (await revisionNow()) === parent) throw failure
    const revision = (await runGit(['rev-parse', '--short', 'HEAD'], usual)).toString().trim()
    const entries = await entriesOf(own)
    const none = `${noMode} ${noObject(repository.objectFormat)}`
    const input = terminated(parts.map((part) => `${entries.get(pathOf(part)) ?? none}\t${pathOf(part)}`).sort())
    await runGit(['update-index', '-z', '--index-info'], { ...usual, input }).catch((error: unknown) => {
      throw new Refusal(
        `Committed as ${revision}, but the index still has the old files. Unstage them with git restore --staged. ${messageOf(error)}`,
      )
    })
    await tryGit(['update-index', '-q', '--ignore-submodules', '--unmerged', '--refresh'], usual)
    return revision
  } finally {
    await rm(index, { force: true })
  }
}

function refuseIfBusy({ gitFolder, index }: Repository): void {
  for (const [marker, name] of Object.entries(unfinished)) {
    if (existsSync(join(gitFolder, marker)))
      throw new Refusal(`A ${name} is in progress. Finish or abort it with git first.`)
  }
  if (existsSync(`${index}.lock`))
    throw new Refusal(`Another git command is at work here. If none is, remove ${index}.lock.`)
}

async function isAsListed(shadow: Shadow, { after, standing }: Candidate, call: GitCall): Promise<boolean> {
  const file = join(shadow.root, after.path)
  const now = await readWorkFile(file, () => after.state !== 'uncaptured')
  if ((now?.stamp ?? '') === standing?.stamp) return true
  // A file that was taken out of the index and is ignored is deleted for git, though it is still there.
  return after.state === 'absent' && (await tryGit(['check-ignore', '-q', '--', file], call)).code === 0
}

/** Each path of the index, with its mode and blob. */
async function entriesOf(call: GitCall): Promise<Map<string, string>> {
  const records = fields(await runGit(['ls-files', '--stage', '-z'], call))
  return new Map(records.map((record) => [record.slice(record.indexOf('\t') + 1), record.split(' ', 2).join(' ')]))
}
