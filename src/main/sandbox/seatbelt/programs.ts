import { existsSync, realpathSync } from 'node:fs'
import { mkdtemp, writeFile } from 'node:fs/promises'
import path from 'node:path'
import type { Environment } from '../../system/environment.ts'
import { ancestorsOf, isInside } from '../../system/paths.ts'
import { findProgram } from '../../system/programs.ts'
import { listing } from '../../system/subprocess/run.ts'
import { SYSTEM_FOLDERS } from './system.ts'

// Without a template, Apple's mktemp ignores TMPDIR for the folder that all of the user's programs share. That one
// stays shut, so this gives it a template. It is written for bash 3.2.
const MKTEMP = `#!/bin/bash
set -- "\${@/#--directory/-d}"
flags=() prefix=
while getopts :dqut: flag; do
  case $flag in t) prefix=$OPTARG ;; [dqu]) flags+=("-$flag") ;; *) exec /usr/bin/mktemp "$@" ;; esac
done
shift $((OPTIND - 1))
folder=\${TMPDIR:-/tmp}
[[ $prefix || $# == 0 ]] && set -- "\${folder%/}/\${prefix:-tmp}.XXXXXXXXXX" "$@"
exec /usr/bin/mktemp "\${flags[@]}" "$@"
`

/** Makes a folder of programs that stand before Apple's own. */
export async function makeShims(parent: string): Promise<string> {
  const folder = await mkdtemp(path.join(parent, 'shims-'))
  await writeFile(path.join(folder, 'mktemp'), MKTEMP, { mode: 0o755 })
  return folder
}

/** Sends to the thread's temporary folder what macOS would put in the user's. */
export function appleEnvironment(env: Environment, temporary: string, shims: string): Environment {
  const withShims = (folder: string): string[] => (folder === '/usr/bin' ? [shims, folder] : [folder])
  return {
    ...env,
    PATH: env['PATH']?.split(':').flatMap(withShims).join(':'),
    // The cache of Apple's git and compilers.
    xcrun_db: path.join(temporary, 'xcrun_db'),
    // The system refuses a name with a slash, and then answers Java and Foundation with TMPDIR.
    DIRHELPER_USER_DIR_SUFFIX: 'warrant/none',
  }
}

/** Bun lists each folder above the one that it works in. Without Bun, those names stay out of sight. */
export function listedForBun({ PATH = '' }: Environment, places: string[]): string[] {
  const hasBun = PATH.split(':').some((folder) => existsSync(path.join(folder, 'bun')))
  return hasBun ? [...new Set(places.flatMap(ancestorsOf))] : []
}

/** Lines for the trial. Node counts only where it lies in a system folder, and works outside the sandbox. */
export async function trialLines(): Promise<string[]> {
  const found = findProgram('node')
  const node = found && realpathSync(found)
  const inSight = node && path.basename(node) === 'node' && SYSTEM_FOLDERS.some((folder) => isInside(folder, node))
  const works = inSight && (await listing(node, '-v').catch(() => ''))
  return [
    'folder=$(mktemp -d)',
    'cat >"$folder/file" <<<text',
    'cat "$folder/file" >/dev/null',
    ...(works ? [`node -e 'process.stdout.write("")'`] : []),
  ]
}
