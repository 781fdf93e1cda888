import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { isInside } from '../system/paths.ts'
import { codePathsOf } from './code-paths.ts'
import { scriptDigests, type Definition, type McpOptions } from './definitions.ts'
import { expand } from './table.ts'

/** Where a project's own server works. Null for the user's. Consent was given to the project's scripts, not a worktree's. */
export async function folderOf(
  options: McpOptions,
  { projectId, threadId, table }: Definition,
): Promise<string | null> {
  if (!projectId) return null
  const { warrantHome, environment, store } = options
  const project = store.projects.get(projectId).path
  const worktree = threadId ? store.threads.rootById(threadId) : project
  if (worktree === project || !table) return project
  const [agreed, found] = await Promise.all([project, worktree].map((at) => scriptDigests(options, at, table)))
  const expanded = expand(table, environment).table
  const from = (folder: string, named: string) =>
    warrantHome.resolve(warrantHome.resolve(folder, expanded.cwd ?? '.'), named)
  const differs = codePathsOf(expanded).find(
    (named, index) => from(project, named) !== from(worktree, named) && agreed?.[index] !== found?.[index],
  )
  if (differs)
    throw new Refusal(`${differs} in this worktree is missing, or is not the one that you trusted in ${project}.`)
  return worktree
}

/** Its command line or folder names the project by its full path, so it works there whoever calls it. */
export function isTiedTo(project: string, { table }: Definition, { warrantHome, environment }: McpOptions): boolean {
  const { args = [], cwd = '' } = expand(table ?? {}, environment).table
  return [cwd, ...args.map((arg) => arg.replace(/^-[\w-]+=/, ''))]
    .filter((word) => path.isAbsolute(word) || word.startsWith('~'))
    .some((word) => isInside(project, warrantHome.resolve(warrantHome.user, word)))
}
