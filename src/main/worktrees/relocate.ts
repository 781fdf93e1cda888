// Installed packages name the folder that they were installed in. A copy that kept those names would run the code there.
import { lstat, readdir, readFile, readlink, symlink, unlink, writeFile } from 'node:fs/promises'
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { anyOf } from '../changes/snapshots/generated.ts'
import { inBatches } from '../system/disk.ts'
import type { Environment } from '../system/environment.ts'
import { isInside, withFolderMoved } from '../system/paths.ts'
import { renewStamps } from './uv-stamps.ts'

interface Move {
  from: string
  to: string
}

const namesItsFolder = anyOf(
  /\/node_modules\/(\.bin\/[^/]+|\.(modules\.yaml|pnpm-workspace-state[^/]*))$/,
  /\/pyvenv\.cfg$/,
  /\/site-packages\/([^/]+\.(pth|egg-link)|_*editable[^/]*\.py|[^/]+_editable\.py|[^/]+\.dist-info\/direct_url\.json)$/,
)
const LARGEST_SCRIPT = 1024 * 1024
/** The longest first line that every kernel reads whole. */
const LONGEST_FIRST_LINE = 127

/** Latin-1 gives every byte back as it was. */
const asBytes = (text: string): string => Buffer.from(text).toString('latin1')

/** A script whose interpreter no longer fits its first line starts through sh, as installers have it do. */
function withWorkingStart(script: string, top: string): string {
  const [line = ''] = script.split('\n', 1)
  if (!line.startsWith(`#!${top}/`) || (line.length <= LONGEST_FIRST_LINE && !/\s/.test(top))) return script
  const [rest, ...options] = line.slice(2 + top.length).split(' ')
  const words = [`"${top.replaceAll(/["$`\\]/g, '\\$&')}${rest}"`, ...options].join(' ')
  return `#!/bin/sh\n'''exec' ${words} "$0" "$@"\n' '''${script.slice(line.length)}`
}

export function relocated(bytes: Buffer, { from, to }: Move): Buffer {
  const top = asBytes(to)
  const withUrls = withFolderMoved(bytes.toString('latin1'), pathToFileURL(from).href, pathToFileURL(to).href)
  const text = withWorkingStart(withFolderMoved(withUrls, asBytes(from), top), top)
  // Python quotes the path in `activate` only if the one that it saw needed that.
  return Buffer.from(text.replaceAll(/(?<=^ *export VIRTUAL_ENV=)\/.* .*/gm, '"$&"'), 'latin1')
}

const SEARCHED = ['PATH', 'VIRTUAL_ENV', 'UV_PROJECT_ENVIRONMENT', 'PYTHONPATH', 'NODE_PATH']

/** Warrant may have been started from a shell in which the project's environment is active. */
export function inWorktree(env: Environment, project: string | null, worktree: string): Environment {
  // Around the worktree, the project is a home folder, whose toolchains stay where they are.
  if (!project || isInside(project, worktree)) return env
  const moved = SEARCHED.flatMap((name) => (env[name] ? [[name, withFolderMoved(env[name], project, worktree)]] : []))
  return { ...env, ...Object.fromEntries(moved) }
}

/** What led to the old folder leads to the new one, and what led out of it leads where it did. */
function targetFor(target: string, path: string, { from, to }: Move): string {
  const reached = resolve(from, dirname(path), target)
  if (!isAbsolute(target) && join(dirname(path), target).split(sep)[0] !== '..') return target
  return isInside(from, reached) ? join(to, relative(from, reached)) : reached
}

/** `copy` was made of `path` in the old folder, and will be that in the new one. No link in it is followed. */
export async function relocate(copy: string, path: string, move: Move, signal: AbortSignal): Promise<void> {
  const isEnvironment = await lstat(join(copy, 'pyvenv.cfg')).then(Boolean, () => false)

  async function rewrite(file: string): Promise<void> {
    const { size, mode } = await lstat(file)
    const before = size > LARGEST_SCRIPT ? null : await readFile(file)
    if (!before || before.includes(0)) return
    const after = relocated(before, move)
    if (after.equals(before)) return
    // It may be read-only, or have a second name.
    await unlink(file)
    await writeFile(file, after, { mode })
  }

  async function relink(link: string, name: string): Promise<void> {
    const before = await readlink(link)
    const after = targetFor(before, name, move)
    if (after !== before) await unlink(link).then(() => symlink(after, link))
  }

  /** Returns the folders in it. */
  async function visit(folder: string): Promise<string[]> {
    signal.throwIfAborted()
    const entries = await readdir(join(copy, folder), { withFileTypes: true })
    // Most have no sources here, and at worst uv builds one again.
    if (isEnvironment && entries.some((entry) => entry.isFile() && entry.name === 'uv_cache.json'))
      await renewStamps(join(copy, folder, 'uv_cache.json'), move.from, move.to).catch(() => {})
    const hasScripts = isEnvironment && (folder === 'bin' || folder === 'Scripts')
    for (const entry of entries) {
      const name = `${path}/${folder && `${folder}/`}${entry.name}`
      if (entry.isSymbolicLink()) await relink(join(copy, folder, entry.name), name)
      else if (entry.isFile() && (hasScripts || namesItsFolder(name))) await rewrite(join(copy, folder, entry.name))
    }
    return entries.filter((entry) => entry.isDirectory()).map(({ name }) => (folder ? `${folder}/${name}` : name))
  }

  for (let folders = ['']; folders.length > 0;) folders = (await inBatches(folders, visit)).flat()
}
