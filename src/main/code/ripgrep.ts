import { spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { Refusal } from '../../shared/errors.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { ancestorsOf, isInside } from '../system/paths.ts'
import { systemEnvironment } from '../system/programs.ts'

export const SEARCH_SECONDS = 20

/** A walk through a folder that leaves out what is ignored, links, `.git` and Warrant's own data. */
export interface Walk {
  /** A real path that has passed the gate. */
  folder: string
  /** The thread's working folder. */
  cwd: string
  warrantHome: WarrantHome
  signal?: AbortSignal | undefined
}

/** `enough`: the reader stopped it. `late`: the time ran out. */
export type Ending = 'done' | 'enough' | 'late'

function ignoreFlags({ folder, cwd }: Walk): string[] {
  if ([folder, ...ancestorsOf(folder)].some((each) => existsSync(path.join(each, '.git')))) return []
  // With no repository to stop at, ripgrep would heed a .gitignore in the home folder, which often says "*".
  return ['--no-require-git', ...(folder !== cwd && isInside(cwd, folder) ? [] : ['--no-ignore-parent'])]
}

function exclusions({ folder, warrantHome }: Walk): string[] {
  if (folder === warrantHome.root || !isInside(folder, warrantHome.root)) return ['--glob=!.git']
  const names = path.relative(folder, warrantHome.root).split(path.sep)
  return ['--glob=!.git', `--glob=!/${names.map((name) => name.replace(/[\\*?[\]{} ]/g, '\\$&')).join('/')}`]
}

/**
 * Runs the bundled ripgrep on `target`, a name in the walk's folder, and hands `take` each record of its output
 * until that returns false. `record` is a sticky, global pattern for one whole record.
 */
export async function ripgrep(
  walk: Walk,
  { flags, target = '.', record }: { flags: string[]; target?: string; record: RegExp },
  take: (record: RegExpExecArray) => boolean,
): Promise<Ending> {
  const { rgPath } = await import('@vscode/ripgrep')
  walk.signal?.throwIfAborted()
  const quiet = ['--no-config', '--no-messages', '--no-ignore-messages']
  // Of two globs the later wins, so the exclusions follow the caller's flags.
  const args = [...quiet, '--hidden', '--null', ...ignoreFlags(walk), ...flags, ...exclusions(walk), '--', target]
  const child = spawn(rgPath, args, {
    cwd: walk.folder,
    // The home folder leads ripgrep to the user's global ignore file.
    env: { ...systemEnvironment, HOME: walk.warrantHome.user, USERPROFILE: walk.warrantHome.user },
    stdio: ['ignore', 'pipe', 'pipe'],
    windowsHide: true,
    signal: walk.signal,
    timeout: SEARCH_SECONDS * 1000,
  })
  let enough = false
  let rest = ''
  child.stdout.setEncoding('utf8').on('data', (piece: string) => {
    if (enough) return
    const output = rest + piece
    let used = 0
    for (const found of output.matchAll(record)) {
      used += found[0].length
      enough = !take(found)
      if (enough) return void child.kill()
    }
    rest = output.slice(used)
  })
  const closed = new Promise<number | null>((resolve, reject) => child.on('close', resolve).on('error', reject))
  const [code, complaint] = await Promise.all([closed, text(child.stderr)])
  if (enough) return 'enough'
  if (code === null) return 'late'
  // A file that cannot be read gives this code too, but silently.
  if (code === 2 && complaint) {
    const advice = complaint.includes('regex parse error')
      ? '\nEscape it, or set literal to find it as plain text.'
      : ''
    throw new Refusal(complaint.replace(/^rg: /, '').trim() + advice)
  }
  return 'done'
}

/** A name as ripgrep prints it, relative and with forward slashes. */
export const plainName = (printed: string): string => printed.split(path.sep).join('/').replace(/^\.\//, '')

export interface Listing {
  /** Relative to the walk's folder, in no order. */
  files: string[]
  ending: Ending
}

/** Hands `take` each file's name until it returns false. */
export function walkFiles(walk: Walk, take: (file: string) => boolean, flags: string[] = []): Promise<Ending> {
  return ripgrep(walk, { flags: ['--files', ...flags], record: /([^\0]*)\0/gy }, ([, name = '']) =>
    take(plainName(name)),
  )
}

export async function listFiles(walk: Walk, most: number, flags: string[] = []): Promise<Listing> {
  const files: string[] = []
  return { files, ending: await walkFiles(walk, (file) => files.length < most && files.push(file) > 0, flags) }
}
