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
  return {
    folders: hasOption(global, '--git-dir', '--work-tree') ? null : valuesOf(global, '-C'),
    loss: given.options.has('--help') ? null : lossOf(subcommand?.text, given, wholesale),
  }
}

function lossOf(subcommand: string | undefined, given: Arguments, wholesale: boolean): string | null {
  const has = (...names: string[]) => hasOption(given, ...names)
  const forced = has('-f', '--force')
  const action = given.operands[0]?.text
  const untracked = has('-x') ? 'untracked and ignored' : 'untracked'
  const cleans = !has('-n', '--dry-run') || given.options.has('--no-dry-run')
  const losses: [subcommand: string, loses: boolean, what: string][] = [
    ['reset', has('--hard'), `--hard ${uncommitted}`],
    ['clean', cleans, `deletes ${has('-X') ? 'ignored' : untracked} files`],
    ['checkout', wholesale || (forced && given.operands.length < 2), uncommitted],
    ['switch', forced || has('--discard-changes'), uncommitted],
    ['restore', wholesale && (has('-W', '--worktree') || !has('-S', '--staged')), uncommitted],
    ['rm', wholesale && forced && !has('--cached', '-n', '--dry-run'), uncommitted],
    ['stash', action === 'clear', 'clear deletes every stash'],
    ['worktree', action === 'remove' && forced, 'remove --force deletes a worktree and its uncommitted work'],
  ]
  const [, loses, what] = losses.find(([name]) => name === subcommand) ?? []
  return loses ? `git ${subcommand} ${what}` : null
}
