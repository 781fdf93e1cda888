import { dirname } from 'node:path'
import which from 'which'
import { Refusal } from '../../shared/errors.ts'
import { findInGitForWindows } from './platform/windows-programs.ts'

// Never the user's PATH: it often holds a folder that the agent can write, such as .venv/bin.
const SYSTEM_PATH = '/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/run/current-system/sw/bin'

/** The whole environment of a program that Warrant runs for itself. */
export const systemEnvironment = { PATH: SYSTEM_PATH, LC_ALL: 'C' }

const found = new Map<string, string>()

// On Windows `which` looks in the working folder first.
const lookUp = (name: string): string | null =>
  process.platform === 'win32'
    ? findInGitForWindows(name, process.env)
    : which.sync(name, { path: SYSTEM_PATH, nothrow: true })

export function findProgram(name: string): string | null {
  const path = found.get(name) ?? lookUp(name)
  if (path) found.set(name, path)
  return path
}

let bundled: Promise<string[]> | undefined

/** The folders of the programs that Warrant brings along for commands: models reach for `rg` by habit. */
export const bundledPrograms = (): Promise<string[]> =>
  (bundled ??= import('@vscode/ripgrep').then(
    ({ rgPath }) => [dirname(rgPath)],
    () => [],
  ))

export class MissingProgram extends Refusal {}

export function program(name: string): string {
  const path = findProgram(name)
  if (path) return path
  throw new MissingProgram(
    `${name} is not installed in a system folder, and Warrant does not look on PATH. Install it with the system's package manager.`,
  )
}

/** `--norc`, because bash reads ~/.bashrc when its input is a socket. */
export const bash = (script: string, ...args: string[]) => [program('bash'), '--norc', '-c', script, 'bash', ...args]

// node-pty and Electron leave descriptors open across exec. One of them types into the user's own shell.
export const CLOSE_INHERITED = 'for fd in /dev/fd/*; do fd=${fd##*/}; ((fd > 2)) && eval "exec $fd>&-"; done'

export const withoutInherited = (argv: string[]): string[] => bash(`${CLOSE_INHERITED}; exec "$@"`, ...argv)

/** A shell's variable holds no NUL, and bash has uses for other control characters. `printf %b` brings them back. */
export const forPrintf = (text: string): string =>
  text.replaceAll(/[^ -[\]-~\x80-\uffff]/g, (char) => `\\0${char.charCodeAt(0).toString(8).padStart(3, '0')}`)
