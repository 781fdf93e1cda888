import { join } from 'node:path'
import { terminated, linesOf } from '../git/formats.ts'
import { AUTOSTASHES } from './own-repository.ts'
import { type Move, moveRefs, warrantRefsOf, type Ref } from './refs.ts'
import { type ScratchGit, textIn } from './scratch-git.ts'
import type { State } from './state.ts'

/** Files that name a commit which may be on no ref, while git is at work on it. */
const HOLDERS = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'ORIG_HEAD', ...AUTOSTASHES]

const asInput = (lines: string[]) => ({ input: terminated(lines, '\n') })

/**
 * Makes the worktree safe from whatever becomes of the user's branches, and from its own commands. The user's commits
 * that it builds on get a ref in their repository, and every other object that it needs is copied among its kept
 * files. `tips` are its refs, and `theirs` the user's. `own` are the commits that only the thread has.
 */
export async function keepObjects(
  git: ScratchGit,
  { upstream, head, base, applied, trial, archived }: State,
  tips: string[],
  theirs: Map<string, Ref>,
): Promise<{ own: Set<string>; pins: string[] }> {
  const held = await Promise.all(HOLDERS.map((name) => textIn(join(git.own.gitFolder, name))))
  const named = [
    upstream,
    head,
    applied?.revision ?? head,
    ...tips,
    ...(held.join(' ').match(/[0-9a-f]{40,64}/g) ?? []),
  ]
  const list = (options: string[], input: string[]) =>
    git.inOwn(['rev-list', '--ignore-missing', ...options, '--stdin'], asInput(input)).then(linesOf)
  const [starts, history] = await Promise.all([
    list(['--no-walk'], named),
    list(['--boundary', '--reflog'], [...named, ...[...theirs.values()].map(({ commit }) => `^${commit}`)]),
  ])
  const own = new Set(history.filter((line) => !line.startsWith('-')))
  const borrowed = [
    ...new Set([...starts, ...history].filter((line) => !own.has(line)).map((id) => id.replace('-', ''))),
  ]
  const pins = borrowed.length > 1 ? linesOf(await git.standIn(['merge-base', '--independent', ...borrowed])) : borrowed

  const trees = [base, archived ?? base, ...Object.values({ ...applied, ...trial })]
  const needed = await list(
    ['--objects', '--no-object-names', '--missing=allow-any', '--indexed-objects'],
    [...named, ...own, ...trees, ...borrowed.flatMap((commit) => [`^${commit}`, `^${commit}^{tree}`])],
  )
  await copyObjects(git, needed)

  const wanted = new Map(pins.map((commit) => [warrantRefsOf(git) + commit, commit]))
  const moves: Move[] = [
    ...[...wanted].filter(([ref]) => !theirs.has(ref)).map(([ref, to]) => ({ ref, to })),
    ...[...theirs.keys()]
      .filter((ref) => ref.startsWith(warrantRefsOf(git)) && !wanted.has(ref))
      .map((ref) => ({ ref, to: null })),
  ]
  await moveRefs(git, git.lender, moves, 'keep what a worktree builds on')
  return { own, pins }
}

async function copyObjects(git: ScratchGit, ids: string[]): Promise<void> {
  if (ids.length === 0) return
  const keptAlone = { ...asInput(ids), env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: '' } }
  const answers = linesOf(await git.standIn(['cat-file', '--batch-check=', '--buffer'], keptAlone))
  const lacking = answers.map((answer) => answer.replace(' missing', ''))
  const pack = ['pack-objects', '--quiet', join(git.own.kept, 'objects', 'pack', 'pack')]
  if (lacking.length > 0) await git.standIn(pack, asInput(lacking))
}
