import { constants, existsSync } from 'node:fs'
import path from 'node:path'
import { buffer } from 'node:stream/consumers'
import { plainName } from '../code/ripgrep.ts'
import { fields } from '../git/formats.ts'
import { isolatedGit, failureOf } from '../git/run.ts'
import { systemEnvironment } from '../system/programs.ts'
import { withRealFile } from '../system/real-path.ts'
import { runSubprocess } from '../system/subprocess/run.ts'
import { textOf } from '../system/text.ts'
import { kindOf } from './sources.ts'

const MOST_FILES = 200
const MOST_BYTES = 64 * 1024 * 1024
const MOST_LATIN_BYTES = 1024 * 1024

/** Zeros are left out, as they are when output is searched. What is not UTF-8 is read a second time, as Latin-1. */
function readingsOf(bytes: Buffer): string {
  const text = textOf(bytes)
  const second = text.includes('\ufffd') && bytes.length < MOST_LATIN_BYTES ? `\n${bytes.toString('latin1')}` : ''
  return (text + second).replaceAll(/\0+/g, '')
}

/** A file's text, as far as secrets are looked for. */
export const readStart = (real: string): Promise<string> =>
  withRealFile(real, constants.O_RDONLY, (file) =>
    buffer(file.createReadStream({ end: MOST_BYTES, autoClose: false })),
  ).then(readingsOf, () => '')

/** Files that hold one of the texts, relative to the folder. The texts go by standard input, where `ps` has none. */
export async function filesHolding(folder: string, texts: string[], { ignored = false } = {}): Promise<string[]> {
  const { rgPath } = await import('@vscode/ripgrep')
  const { stdout } = await runSubprocess({
    argv: [
      ...[rgPath, '--no-config', '--no-messages', '--hidden', '--null', '--files-with-matches'],
      ...[ignored ? '--no-ignore' : '--no-ignore-parent', '--glob=!{.git,node_modules,.venv}'],
      ...['--max-filesize=1M', '--fixed-strings', '--file=-', '.'],
    ],
    cwd: folder,
    env: systemEnvironment,
    input: texts.join('\n'),
    seconds: 10,
  })
  return fields(stdout).slice(0, MOST_FILES).map(plainName)
}

/** Those of the values that committed source code shows. A committed `.env` is not source code. */
export async function shownBySource(folder: string, values: string[]): Promise<string[]> {
  const files = (await filesHolding(folder, values)).filter((file) => !kindOf(file) && !file.includes('\n'))
  if (files.length === 0) return []
  const input = files.map((file) => `HEAD:./${file}\n`).join('')
  const committed = await isolatedGit(folder)(['cat-file', '--batch=%(objecttype)'], { input })
  return values.filter((value) => committed.includes(value))
}

/** Whether a commit of everything would leave the file out. Where there is no repository, none can take it. */
export async function staysUncommitted(file: string): Promise<boolean> {
  let cwd = path.dirname(file)
  while (!existsSync(cwd)) cwd = path.dirname(cwd)
  return isolatedGit(cwd)(['check-ignore', '--', path.relative(cwd, file)], { mayFindNothing: true }).then(
    (named) => named.length > 0,
    (error: unknown) => failureOf(error) === 'no-repository',
  )
}
