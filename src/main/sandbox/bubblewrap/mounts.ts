import { lstatSync, readlinkSync, statSync } from 'node:fs'
import { isInside } from '../../system/paths.ts'
import { rawPaths } from '../../system/raw-paths.ts'
import type { Exposure, Guard } from '../backend.ts'

export const SYSTEM_FOLDERS = [
  '/usr',
  '/bin',
  '/sbin',
  '/lib',
  '/lib32',
  '/lib64',
  '/libx32',
  '/etc',
  '/opt',
  '/sys',
  '/snap',
  '/nix/store',
  '/run/current-system',
]

export const OWN_DEVICES = ['--dev', '/dev', '--remount-ro', '/dev']

/** A command with a terminal gets a /dev that shows it, which bubblewrap builds from these and in their place. */
const HOST_DEVICES = ['null', 'zero', 'full', 'random', 'urandom', 'tty', 'pts'].flatMap((name) => [
  '--dev-bind',
  `/dev/${name}`,
  `/dev/${name}`,
])

function systemMount(folder: string): string[] {
  const stats = lstatSync(folder, { throwIfNoEntry: false })
  if (!stats) return []
  return stats.isSymbolicLink() ? ['--symlink', readlinkSync(folder), folder] : ['--ro-bind', folder, folder]
}

let systemMounts: string[] | undefined

/** The way to a mount below /tmp would otherwise be made in the thread's own, writable, temporary folder. */
function scaffoldingInTmp(exposures: Exposure[]): Exposure[] {
  const tops = exposures
    .filter(({ access }) => access !== 'hidden')
    .flatMap(({ path }) => /^\/tmp\/[^/]+(?=\/)/.exec(path) ?? [])
  return [...new Set(tops)]
    .filter((top) => !exposures.some(({ path }) => isInside(path, top)))
    .map((path) => ({ path, access: 'hidden' }))
}

export interface View {
  args: string[]
  /** Changes when the view must be built again, also because one of its folders was replaced. */
  fingerprint: string
}

/** Bubblewrap's arguments for all that a thread can see. */
export function viewOf(exposures: Exposure[], temporary: string, tty: boolean): View {
  const args = [
    ...(systemMounts ??= SYSTEM_FOLDERS.flatMap(systemMount)),
    ...(tty ? HOST_DEVICES : OWN_DEVICES),
    ...['--bind', '/proc', '/proc', '--ro-bind', '/proc/sys', '/proc/sys', '--bind', temporary, '/tmp'],
  ]
  const sealed = ['/']
  const identities: string[] = []
  const shown = [...SYSTEM_FOLDERS, '/tmp']
  for (const { path, access, source = path } of [...exposures, ...scaffoldingInTmp(exposures)].toSorted(
    (a, b) => a.path.length - b.path.length,
  )) {
    const stats = statSync(source, { bigint: true, throwIfNoEntry: false })
    if (!stats) continue
    if (access !== 'hidden') {
      args.push(access === 'write' ? '--bind' : '--ro-bind', source, path)
      shown.push(path)
    } else if (!shown.some((folder) => isInside(folder, path))) {
      continue
    } else if (stats.isDirectory()) {
      args.push('--tmpfs', path)
      sealed.push(path)
    } else {
      args.push('--ro-bind', '/dev/null', path)
    }
    // An inode's number alone is handed out again as soon as it is free.
    identities.push(`${stats.ino} ${stats.birthtimeNs}`)
  }
  args.push(...sealed.flatMap((folder) => ['--remount-ro', folder]))
  return { args, fingerprint: JSON.stringify([args, identities]) }
}

export function guardArgs({ path, kind }: Guard): string[] {
  switch (kind) {
    case 'pinned':
    case 'reopened':
      return ['--bind-try', path, path]
    case 'read-only':
      return [path, ...rawPaths(path)].flatMap((each) => ['--ro-bind-try', each, each])
    case 'absent':
      return ['--tmpfs', path, '--remount-ro', path]
  }
}
