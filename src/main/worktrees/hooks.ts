// A hook can run code that the agent has changed, so none runs outside the sandbox.
import { Refusal } from '../../shared/errors.ts'
import type { Worktree } from '../../shared/worktrees.ts'
import type { ConfinedPrograms } from '../sandbox/confined-programs.ts'
import { spawnSubprocess } from '../system/subprocess/spawned.ts'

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

/** Throws if the hook refuses. `refs` is its input. */
export async function runPrePush(
  programs: Pick<ConfinedPrograms, 'prepare'>,
  { path }: Worktree,
  remote: [name: string, url: string],
  refs: string,
): Promise<void> {
  const argv = ['/bin/sh', '-c', PRE_PUSH, 'pre-push', ...remote]
  const program = await programs.prepare({ text: 'The pre-push hook', argv, cwd: path, variables: {} })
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
