import path from 'node:path'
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
