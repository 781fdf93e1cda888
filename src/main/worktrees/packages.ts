// A worktree's own copies of the packages that are installed in the folder that it was made from.
import { existsSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { WorktreeSetup } from '../../shared/worktrees.ts'
import { foldersBeside } from '../access/lineage.ts'
import { anyOf, isCache, isLog } from '../changes/snapshots/generated.ts'
import { nameFor } from '../changes/snapshots/object-store.ts'
import { lookingAt } from '../git/repository.ts'
import { type Git, runGit } from '../git/run.ts'
import { withCopier } from '../sandbox/copy.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import { statOf } from '../system/disk.ts'
import type { Environment } from '../system/environment.ts'
import { withLock } from '../system/file-lock.ts'
import { renameReal } from '../system/real-path.ts'
import { removeTree } from '../system/remove-tree.ts'
import type { Checkout } from './checkout.ts'
import { asPattern } from './copy.ts'
import { copyOfIndex } from './files.ts'
import { relocate } from './relocate.ts'
import { ignoredIn } from './unsaved.ts'
import { withWorktreeGit } from './worktree-git.ts'

/** A folder's ignored files, as a worktree of it needs them. */
export interface Installed {
  top: string
  /** `node_modules` and virtual environments. */
  folders: string[]
  /** What an editable install wrote beside the sources, which do not import without it. */
  byproducts: string[]
  others: string[]
}

const isByproduct = anyOf(/\.egg-info$/, /\/_*version_*\.py$/, /\.(cpython-[^/]+\.so|abi3\.so|pyd)$/)
const isClutter = (path: string): boolean => isCache(path) || isLog(path) || path.endsWith('.DS_Store')

/** A set-up command like these would only throw the copy away. */
const REMAKES = { modules: /\bnpm (ci|clean-install)\b/, environment: /(-m|\buv) +venv\b|\bvirtualenv / }

export const isEnvironment = (top: string, path: string): boolean => existsSync(join(top, path, 'pyvenv.cfg'))

async function installedIn(top: string, git: Git, { copy, command }: WorktreeSetup): Promise<Installed> {
  // What the settings name is copied by them.
  const named = copy.filter((pattern) => !/^[!#]/.test(pattern)).map((pattern) => `--exclude=!${asPattern(pattern)}`)
  const { rebuilt, others } = await ignoredIn({
    temporaryIndex: { top, git },
    excluding: ['--exclude-standard', ...named],
  })
  const isModules = (path: string): boolean => /(^|\/)node_modules$/.test(path)
  const all = rebuilt.filter(
    (path) => (isModules(path) || isEnvironment(top, path)) && statOf(join(top, path))?.isDirectory(),
  )
  const folders = all.filter((path) => !REMAKES[isModules(path) ? 'modules' : 'environment'].test(command))
  const rest = [...others, ...rebuilt].filter((path) => !all.includes(path))
  const byproducts = folders.every(isModules) ? [] : rest.filter(isByproduct)
  const worthNaming = (path: string): boolean => isModules(path) || !(isClutter(path) || isClutter(`${path}/`))
  return { top, folders, byproducts, others: rest.filter((path) => !byproducts.includes(path) && worthNaming(path)) }
}

export const installedInProject = (top: string, setup: WorktreeSetup, env: Environment): Promise<Installed> =>
  installedIn(top, (args, options) => runGit(args, { ...lookingAt(top, env), ...options }), setup)

export const installedInWorktree = (checkout: Checkout, top: string, setup: WorktreeSetup): Promise<Installed> =>
  withWorktreeGit(checkout, top, async (git) =>
    installedIn(top, (await copyOfIndex(git, top, git.own.gitFolder)).git, setup),
  )

/** It lacks this, and has the folder that it goes in. */
export const hasRoomFor = (worktree: string, path: string): boolean =>
  !statOf(join(worktree, path)) && statOf(dirname(join(worktree, path)))?.isDirectory() === true

/** Copies are made where no command can write, and move into the worktree in one step. */
export const draftsOf = (worktree: string): string => join(foldersBeside(worktree).kept, 'packages')

/** Copies what the worktree lacks. Returns, by path, why something could not be. */
export async function copyInstalled(
  { top: from, folders, byproducts }: Installed,
  to: string,
  sandbox: Sandbox,
  signal: AbortSignal,
): Promise<Map<string, unknown>> {
  const failures = new Map<string, unknown>()
  const [drafts, draft] = [draftsOf(to), join(draftsOf(to), 'copy')]
  const clear = () => removeTree(drafts)

  async function bring(path: string, copy: () => Promise<void>): Promise<void> {
    if (!hasRoomFor(to, path)) return
    try {
      await clear().then(() => mkdir(drafts))
      await copy()
      await renameReal(draft, join(to, path))
    } catch (error) {
      signal.throwIfAborted()
      failures.set(path, error)
    }
  }

  async function bringAll(): Promise<void> {
    if (![...byproducts, ...folders].some((path) => hasRoomFor(to, path))) return
    await withCopier(sandbox, from, signal, async (copy) => {
      for (const path of byproducts) await bring(path, () => copy(join(from, path), draft))
      for (const path of folders) {
        await bring(path, async () => {
          await copy(join(from, path), draft)
          if (!statOf(draft)?.isDirectory()) throw new Refusal('It is no longer a folder.')
          await relocate(draft, path, { from, to }, signal)
        })
      }
    })
  }

  await withLock(join(sandbox.warrantHome.file('locks'), `${nameFor(to)}.packages`), () => bringAll().finally(clear))
  return failures
}
