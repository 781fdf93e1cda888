import { delimiter, dirname, join } from 'node:path'
import which from 'which'
import { Refusal } from '../../shared/errors.ts'
import { listOf } from '../../shared/wording.ts'
import type { Worktree } from '../../shared/worktrees.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { gitConfigEntries } from '../git/config.ts'
import { branchRef, lineOf, noObject } from '../git/formats.ts'
import { withoutHooks } from '../git/hooks.ts'
import { lookingAt, type Repository, withoutRedirects } from '../git/repository.ts'
import { runGit } from '../git/run.ts'
import type { ConfinedPrograms } from '../sandbox/confined-programs.ts'
import { platform } from '../system/platform/current.ts'
import { realPathOf } from '../system/real-path.ts'
import { spawnSubprocess } from '../system/subprocess/spawned.ts'
import { isWithinReach, trustedFolders } from '../system/trusted-path.ts'
import { type Checkout, repositoryAt } from './checkout.ts'
import { changesBetween } from './commits.ts'
import { moveWorktree } from './delivery.ts'
import { refuseFiltered, refuseIfHalfDone, refuseUnfit, refuseUnresolved } from './obstacles.ts'
import { changeWorktree } from './open.ts'
import type { Writer } from './outcome.ts'
import { refsOf, sendCommits } from './refs.ts'
import { commitOwn, holdsUncommitted, liveWorkIn } from './work.ts'

const GH_LIMITS = { seconds: 120, mostOutput: 1 << 20 }
const neverPrompting = {
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
}

async function findGh(folders: string[], writable: string[]): Promise<string | null> {
  for (const folder of folders) {
    const found = await which(join(folder, 'gh'), { nothrow: true })
    if (found && !(await isWithinReach(found, writable))) return found
  }
  return null
}

async function meansOf({ env }: Checkout, { top, commonFolder }: Repository, ...more: string[]) {
  const config = new Map(await gitConfigEntries(['-C', top, 'config'], lookingAt(top, env).env))
  const remotes = [...config.keys()].flatMap((key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? [])
  const remote = [config.get('remote.pushdefault'), 'origin', ...remotes].find((name) => name && remotes.includes(name))
  const url = remotes.length > 1 ? config.get(`remote.${remote}.url`) : undefined

  const project = commonFolder.endsWith('/.git') ? dirname(commonFolder) : commonFolder
  const writable = [top, project, await realPathOf(new WarrantHome(env).root), ...more]
  // gh and git start other programs by name, so the project's folders leave their PATH too.
  const folders = await trustedFolders(env['PATH'], writable)
  return {
    remote: remote ?? null,
    /** Whose fork the remote is, where gh could take another remote for the repository. */
    owner: /^[^/]+:(?:\/\/[^/]+\/)?([\w.-]+)\/[^/]+\/?$/.exec(url ?? '')?.[1],
    gh: await findGh(folders, writable),
    env: {
      ...withoutRedirects(env),
      ...neverPrompting,
      ...withoutHooks([...config.keys()]),
      PATH: folders.join(delimiter),
    },
  }
}

const projectOf = (checkout: Checkout) => repositoryAt({ ...checkout, root: checkout.project ?? checkout.root })

export async function canPublish(checkout: Checkout): Promise<{ remote: string | null; gh: boolean }> {
  try {
    const { remote, gh } = await meansOf(checkout, await projectOf(checkout))
    return { remote, gh: gh !== null }
  } catch (error) {
    if (error instanceof Refusal) return { remote: null, gh: false }
    throw error
  }
}

/** What earlier versions called the commit with the user's uncommitted work. A thread can start from their branches. */
const CARRIED = 'Uncommitted work that a Warrant thread started from'

/** Commits the thread's own changes on its branch, and returns that commit. */
function commitForPush(checkout: Checkout, worktree: Worktree, title: string, writer: Writer): Promise<string> {
  return changeWorktree(checkout, worktree, async (git, state) => {
    const carried = new Refusal("This thread's commits hold work that you had not committed. A push would publish it.")
    const work = await liveWorkIn(git, worktree, state)
    if (await holdsUncommitted(git, work)) throw carried
    refuseIfHalfDone(git, work)
    await refuseUnresolved(git, work)
    const changes = await changesBetween(git, work.base, work.tree)
    refuseUnfit(work, changes)
    if (changes.length === 0) throw new Refusal('There is nothing to publish: the thread has no changes of its own.')
    await refuseFiltered(git, work, changes)
    const { commit, entangled } = await commitOwn(git, work, title)
    if (entangled.length > 0)
      throw new Refusal(`The thread built on your uncommitted work in ${listOf(entangled)}. A push would publish it.`)
    const pushed = [...(await refsOf(git, git.lender, 'refs/remotes')).values()].map((ref) => `^${ref.commit}\n`)
    const asked = ['rev-list', '-1', '-F', `--grep=${CARRIED}`, commit, '--stdin']
    if ((await git.objects(asked, { input: pushed.join('') })).length > 0) throw carried

    await sendCommits(git, git.lender, [commit])
    const next = { ...state, head: commit, upstream: work.upstream, base: work.base }
    await writer.journal.whole(() => moveWorktree(git, work, work.tree, next, writer))
    return commit
  })
}

/**
 * Returns the pull request's address. The push needs the user's credentials, so it runs outside the sandbox and without
 * hooks. Their pre-push hook runs before it, in the thread's sandbox.
 */
export async function publish(
  checkout: Checkout,
  worktree: Worktree,
  { title, body }: { title: string; body: string },
  writer: Writer,
  programs: Programs,
): Promise<string> {
  const { target, branch } = worktree
  if (target === null) throw new Refusal('This thread started on no branch, so a pull request has no base.')
  if (title.trim() === '' || title.includes('\0')) throw new Refusal('Write a title for the pull request first.')
  const repository = await projectOf(checkout)
  const { remote, owner, gh, env } = await meansOf(checkout, repository, worktree.path)
  if (!remote) throw new Refusal('This repository has no remote. Add one with git remote add.')
  if (!gh) throw new Refusal('gh is not installed. Get it from https://cli.github.com and run gh auth login.')

  const commit = await commitForPush(checkout, worktree, title, writer)
  const [cwd, ref] = [repository.top, branchRef(branch)]
  const [url, listed] = await Promise.all([
    runGit(['remote', 'get-url', '--push', '--', remote], { cwd, env }).then(lineOf),
    runGit(['for-each-ref', '--format=%(objectname)', `refs/remotes/${remote}/${branch}`], { cwd, env }).then(lineOf),
  ])
  const pushed = `${ref} ${commit} ${ref} ${listed || noObject(repository.objectFormat)}\n`
  await runPrePush(programs, worktree.path, [remote, url], pushed)
  const push = ['push', '--quiet', '--no-verify', '--no-recurse-submodules', '--', remote, `${commit}:${ref}`]
  await runGit(push, { cwd, env, hooks: true })
  const head = owner ? `${owner}:${branch}` : branch
  const argv = [gh, 'pr', 'create', `--base=${target}`, `--head=${head}`, `--title=${title}`, '--body-file=-']
  const subprocess = { argv: platform.userProgram(argv), cwd, env, input: body, ...GH_LIMITS }
  const { code, stdout, stderr, stopped } = await spawnSubprocess(subprocess)
  const failed = code !== 0 && `It ${stopped ?? `ended with ${code}`}.`
  const said = failed ? (stderr.split('already exists')[1] ?? '') : stdout.toString()
  const address = said.match(/https?:\/\/\S+/g)?.at(-1)
  if (address) return address
  throw new Refusal(
    `${branch} was pushed to ${remote}, but gh opened no pull request:\n${stderr.trim() || failed || said}`,
  )
}

const HOOK_SECONDS = 600

/** Before 2.40 git cannot give a hook its input, but then a hook is always a file. */
const PRE_PUSH = `
if git hook run -h 2>&1 | grep -q to-stdin; then
  refs=$(mktemp) && cat > "$refs" && exec git hook run --ignore-missing --to-stdin="$refs" pre-push -- "$@"
  exit 1
fi
hook=$(git rev-parse --path-format=absolute --git-path hooks/pre-push) || exit
test ! -x "$hook" || exec "$hook" "$@" >&2
`

type Programs = Pick<ConfinedPrograms, 'prepare'>

/** Throws if the hook refuses. It can run code that the agent has changed, so it runs in the sandbox. `refs` is its input. */
async function runPrePush(programs: Programs, cwd: string, remote: [name: string, url: string], refs: string) {
  const argv = ['/bin/sh', '-c', PRE_PUSH, 'pre-push', ...remote]
  const program = await programs.prepare({ text: 'The pre-push hook', argv, cwd, variables: {} })
  try {
    const { code, stderr, stopped } = await spawnSubprocess({ ...program.launch, input: refs, seconds: HOOK_SECONDS })
    if (code === 0) return
    const said = [stderr.trim(), stopped ? `It ${stopped}.` : program.obstacle(stderr, code ?? 1)]
    throw new Refusal(
      `Nothing was pushed, because the pre-push hook failed in the sandbox.\n${said.filter(Boolean).join('\n')}`.trim(),
    )
  } finally {
    program.release()
  }
}
