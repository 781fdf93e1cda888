import { lstatSync, readlinkSync, statSync } from 'node:fs'
import { isInside } from '../../system/paths.ts'
import { bash, CLOSE_INHERITED, program } from '../../system/programs.ts'
import { rawPaths } from '../../system/raw-paths.ts'
import type { Exposure, Guard, Overlay } from '../backend.ts'

export const SYSTEM_FOLDERS = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/etc', '/opt', '/sys'],
  ...['/snap', '/nix/store', '/run/current-system'],
]

export const OWN_DEVICES = ['--dev', '/dev', '--remount-ro', '/dev']

/** A command with a terminal gets a /dev that shows it, which bubblewrap builds from these and in their place. */
const HOST_DEVICES = ['null', 'zero', 'full', 'random', 'urandom', 'tty', 'pts'].map((name) => `/dev/${name}`)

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

/**
 * Bubblewrap's arguments for all that a thread can see. The fingerprint changes when the view must be built again,
 * also because one of its folders was replaced.
 */
export function viewOf(exposures: Exposure[], temporary: string, tty: boolean, empty: string[] = []) {
  const args = [
    ...(systemMounts ??= SYSTEM_FOLDERS.flatMap(systemMount)),
    ...(tty ? HOST_DEVICES.flatMap((device) => ['--dev-bind', device, device]) : OWN_DEVICES),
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
  args.push(...empty.flatMap((folder) => (isInside('/tmp', folder) ? [] : ['--dir', folder])))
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

// Descriptors name the folders, since a path may hold the commas and colons that part the options. Without `volatile`,
// unmounting would wait for the whole disk to be written. The kernel's newer calls take only a few layers.
const MOUNT = `${CLOSE_INHERITED}; set -e; mount=$1; shift; export LIBMOUNT_FORCE_MOUNT2=always
while (($#)); do
  cd -P -- "$1"; [[ $PWD == "$1" ]]
  lower=/proc/self/fd/3
  for folder in "\${@:6:$5}"; do exec {fd}<"$folder"; lower+=:/proc/self/fd/$fd; done
  "$mount" -n -t overlay overlay "$4" 3<. 4<"$2" 5<"$3" \\
    -o userxattr,volatile,index=off,lowerdir=$lower,upperdir=/proc/self/fd/4,workdir=/proc/self/fd/5 &
  mounting+=($!)
  shift $((5 + $5))
done
for each in "\${mounting[@]}"; do wait $each; done
echo mounted`

/** Bubblewrap has overlays only since 0.11, so util-linux mounts them. Prints `mounted` if it could. */
export function mountOverlays(overlays: Overlay[]): string[] {
  const args = overlays.flatMap(({ lower, upper, work, merged, below = [] }) => [
    ...[lower, upper, work, merged],
    ...[String(below.length), ...below],
  ])
  return bash(MOUNT, program('mount'), ...args)
}
