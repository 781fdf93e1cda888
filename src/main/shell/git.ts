import { hasOption, readOptions, valuesOf, type Arguments } from './options.ts'
import type { Word } from './words.ts'

export type GitCall = {
  /** The folders given with `-C`, in order. Null if the repository is named in another way. */
  folders: Word[] | null
  /** What it would discard wholesale, as the end of a sentence. */
  loss: string | null
}

const uncommitted = 'discards all uncommitted changes to tracked files'
const everyPath = /^(?:[./*]+|:\/[.*]?|:\(top\)[.*]?|(?:\$PWD|\$\{PWD\}|\$\(pwd\))\/?)$/

/** `isWhole` knows the paths that name a whole project; `.` and its like always count. */
export function readGit(words: Word[], isWhole: (path: Word) => boolean = () => false): GitCall {
  const global = readOptions(words.slice(1), '-C -c --git-dir --work-tree --namespace --config-env', 'leading')
  const [subcommand, ...rest] = global.operands
  const given = readOptions(rest, '-e --exclude -s --source -b -B -c -C', 'anywhere')
  const wholesale = given.operands.some((path) => everyPath.test(path.text) || isWhole(path))
  const loss = given.options.has('--help') ? null : lossOf(subcommand?.text, given, wholesale)
  return {
    folders: hasOption(global, '--git-dir', '--work-tree') ? null : valuesOf(global, '-C'),
    loss: loss && `git ${loss}`,
  }
}

function lossOf(subcommand: string | undefined, given: Arguments, wholesale: boolean): string | null {
  const has = (...names: string[]) => hasOption(given, ...names)
  const forced = has('-f', '--force')
  const action = given.operands[0]?.text
  switch (subcommand) {
    case 'reset':
      return has('--hard') ? `reset --hard ${uncommitted}` : null
    case 'clean':
      if (has('-n', '--dry-run') && !given.options.has('--no-dry-run')) return null
      return `clean deletes ${has('-X') ? 'ignored' : has('-x') ? 'untracked and ignored' : 'untracked'} files`
    case 'checkout':
      return wholesale || (forced && given.operands.length < 2) ? `checkout ${uncommitted}` : null
    case 'switch':
      return forced || has('--discard-changes') ? `switch ${uncommitted}` : null
    case 'restore':
      return wholesale && (has('-W', '--worktree') || !has('-S', '--staged')) ? `restore ${uncommitted}` : null
    case 'rm':
      return wholesale && forced && !has('--cached', '-n', '--dry-run') ? `rm ${uncommitted}` : null
    case 'stash':
      return action === 'clear' ? 'stash clear deletes every stash' : null
    case 'worktree':
      return action === 'remove' && forced
        ? 'worktree remove --force deletes a worktree and its uncommitted work'
        : null
    default:
      return null
  }
}
