import { hash } from 'node:crypto'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { readProjectFile } from '../system/real-path.ts'
import type { Table } from './table.ts'

const SCRIPT = /\.([cm]?[jt]sx?|py[cz]?|rb|php|pl|lua|go|jar|dll|so|dylib|node|wasm|(ba|z)?sh|ps1|bat|cmd|exe)$/i
/** After these, npm, uv, cargo and their like take the folder whose code they run. */
const FOLDER_FLAG = /^(cd|-C|--(directory|dir|project|prefix|cwd|from|with|with-editable|package|manifest-path))$/
const LOADER_VARIABLE = /^(NODE_PATH|PYTHON(PATH|HOME)|RUBYLIB|PERL5LIB|CLASSPATH|(DY)?LD_.*)$/

/** The files and folders that a command line plainly takes code from, as they are written in it. */
export function codePathsOf({ command = '', args = [], env = {} }: Table): string[] {
  const words = [...args, env['NODE_OPTIONS'] ?? ''].flatMap((arg) => arg.split(/[\s='";&]+/))
  const named = [args, words].flatMap((all) =>
    all.filter((word, index) => SCRIPT.test(word) || FOLDER_FLAG.test(all[index - 1] ?? '')),
  )
  const loaded = Object.entries(env).flatMap(([name, value]) =>
    LOADER_VARIABLE.test(name) ? value.split(path.delimiter) : [],
  )
  return [...new Set([...(/[/\\]/.test(command) ? [command] : []), ...named, ...loaded])].filter(Boolean)
}

const locate = (warrantHome: WarrantHome, folder: string, { cwd = '.' }: Table, named: string): string =>
  warrantHome.resolve(warrantHome.resolve(folder, cwd), named)

/** The agent can edit a script that the command names as easily as the command, so consent covers both. */
export async function scriptDigests(warrantHome: WarrantHome, folder: string, table: Table) {
  const digests: (string | null)[] = []
  for (const named of codePathsOf(table)) {
    const file = locate(warrantHome, folder, table, named)
    const bytes = await readProjectFile(folder, file, limits.patchedFile).catch(() => null)
    digests.push(bytes && hash('sha256', bytes))
  }
  return digests
}

/** Consent was given to the project's scripts, so a worktree's must be the same. */
export async function checkScripts(warrantHome: WarrantHome, project: string, worktree: string, table: Table) {
  const [agreed, found] = await Promise.all([project, worktree].map((at) => scriptDigests(warrantHome, at, table)))
  const isOwn = (named: string): boolean =>
    locate(warrantHome, project, table, named) !== locate(warrantHome, worktree, table, named)
  const differs = codePathsOf(table).find((named, index) => isOwn(named) && agreed?.[index] !== found?.[index])
  if (differs)
    throw new Refusal(`${differs} in this worktree is missing, or is not the one that you trusted in ${project}.`)
}
