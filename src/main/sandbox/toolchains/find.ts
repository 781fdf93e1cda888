import { existsSync, mkdirSync, realpathSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { attempt } from '../../system/attempt.ts'
import { foldersAbove } from '../../system/disk.ts'
import { ancestorsOf, isInside } from '../../system/paths.ts'
import { isWithinReach } from '../../system/trusted-path.ts'
import type { Piece } from './copies.ts'
import { findToolchains, type ToolchainSearch } from './programs.ts'
import { settingIn, withoutCredentials } from './settings.ts'
import { TOOLS } from './table.ts'
import type { Cache, Settings, Tool, User } from './tool.ts'

export interface Search extends Omit<ToolchainSearch, 'more'> {
  platform: NodeJS.Platform
  granted: string[]
  /** Warrant's own programs for commands. */
  bundled: string[]
  /** A folder of the thread's that its commands can only read. */
  settings: string
  temporary: string
}

/** A file of settings without its credentials. */
export interface Copy extends Settings {
  copy: string
  text: string
}

export interface Found {
  tools: Tool[]
  /** What the programs need in order to run. */
  reads: string[]
  pieces: Piece[]
  copies: Copy[]
  /** Where Warrant keeps its stand-in for a path of the user's. */
  standIn: (file: string) => string
}

type Shell = Pick<Search, 'env' | 'home' | 'platform' | 'granted'>

function userOf({ env, home, platform, granted }: Shell, believes: (file: string) => boolean): User {
  const xdg = (name: string, usual: string): string => env[`XDG_${name}_HOME`] || path.join(home, usual)
  return {
    ...{
      env,
      home,
      config: xdg('CONFIG', '.config'),
      data: xdg('DATA', '.local/share'),
      cache: xdg('CACHE', '.cache'),
    },
    library: (name, unless = '') => (platform === 'darwin' && !env[unless] ? path.join(home, 'Library', name) : null),
    above: [...new Set([home, ...granted.flatMap(ancestorsOf)])],
    settingIn: (file, key) => (believes(file) ? settingIn(file, key, home) : undefined),
  }
}

export function hasCaches(shell: Shell): boolean {
  const user = userOf(shell, () => true)
  return TOOLS.some((row) => row(user).caches?.some(({ folder }) => existsSync(folder)))
}

function write(file: string, text: string): void {
  mkdirSync(path.dirname(file), { recursive: true })
  writeFileSync(file, text)
}

/** Only into a new folder: in one that commands have had, a link could lead anywhere. */
function linkSettings(folder: string, copies: Copy[]): void {
  if (!attempt(() => (mkdirSync(folder), true))) return
  for (const { config, copy } of copies) {
    if (!config) continue
    mkdirSync(path.dirname(path.join(folder, config)), { recursive: true })
    symlinkSync(copy, path.join(folder, config))
  }
}

/** Looks at what the user has of each tool, and writes the settings that commands get. */
export async function findTools(search: Search): Promise<Found> {
  const { home, untrusted, settings, temporary, bundled } = search
  const standIn = (file: string): string => path.join(settings, 'user', file)
  /** Not what an agent could have pointed at something else. */
  const isUsers = async (file: string): Promise<boolean> =>
    path.isAbsolute(file) && existsSync(file) && !(await isWithinReach(file, untrusted))

  // A file that an agent can write, such as one linked from a project of dotfiles, could name any folder as a cache.
  const believed = new Set<string>()
  const user = userOf(search, (file) => believed.has(file))
  const files = TOOLS.flatMap((row) => row(user).settings ?? [])
  await Promise.all(files.map(async ({ file }) => (await isUsers(file)) && believed.add(file)))
  const tools = TOOLS.map((row) => row(user))

  async function copyOf(each: Settings): Promise<Copy[]> {
    const text = (believed.has(each.file) ? await withoutCredentials(each) : '') + (each.adds ?? '')
    const copy = each.config ? path.join(settings, 'config', each.config) : standIn(each.file)
    if (text) write(copy, text)
    return text ? [{ ...each, copy, text }] : []
  }

  async function piecesOf(cache: Cache): Promise<Piece[]> {
    const { folder, parts = ['.'], inPlace, evenIfMissing } = cache
    if (!(existsSync(folder) || evenIfMissing) || !path.isAbsolute(folder)) return []
    // Each is a mount of its own, which a command cannot swap for a link.
    const around = cache.parts && !inPlace ? ['.', ...parts.flatMap(foldersAbove)] : []
    const pieces = [...around, ...parts].map(async (part): Promise<Piece> => {
      const named = path.join(folder, part)
      const real = parts.includes(part) && (await isUsers(named)) && realpathSync(named)
      const wide = [home, user.cache, user.data, user.config, settings]
      if (real && statSync(real).isDirectory() && !wide.some((each) => isInside(real, each)))
        return { cache, part, start: real, isUsers: true }
      mkdirSync(standIn(named), { recursive: true })
      return { cache, part, start: standIn(named), isUsers: false }
    })
    for (const lock of inPlace?.locks ?? []) write(standIn(path.join(folder, lock)), '')
    return Promise.all(pieces)
  }

  for (const name of ['user', 'config']) rmSync(path.join(settings, name), { recursive: true, force: true })
  const [reads, copies, pieces] = await Promise.all([
    findToolchains({ ...search, more: [...bundled, ...tools.flatMap((tool) => tool.reads ?? [])] }),
    Promise.all(files.map(copyOf)),
    Promise.all(tools.flatMap((tool) => tool.caches ?? []).map(piecesOf)),
  ])
  linkSettings(path.join(temporary, '.config'), copies.flat())
  return { tools, reads, copies: copies.flat(), pieces: pieces.flat(), standIn }
}
