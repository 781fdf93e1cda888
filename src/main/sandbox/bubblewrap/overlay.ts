import { bash, CLOSE_INHERITED, program } from '../../system/programs.ts'
import type { Overlay } from '../backend.ts'

/** A namespace in which the user is root, and so may mount. */
export const AS_ROOT = ['--uid', '0', '--gid', '0', '--dev-bind', '/', '/']

// Descriptors name the folders, since a path may hold the commas and colons that part the options. Without `volatile`,
// unmounting would wait for the whole disk to be written.
const MOUNT = `${CLOSE_INHERITED}; set -e; mount=$1; shift
while (($#)); do
  cd -P -- "$1"; [[ $PWD == "$1" ]]
  "$mount" -n -t overlay overlay "$4" 3<. 4<"$2" 5<"$3" \\
    -o userxattr,volatile,lowerdir=/proc/self/fd/3,upperdir=/proc/self/fd/4,workdir=/proc/self/fd/5
  shift 4
done
echo mounted`

/** Bubblewrap has overlays only since 0.11, so util-linux mounts them. Prints `mounted` if it could. */
export const mountOverlays = (overlays: Overlay[]): string[] =>
  bash(MOUNT, program('mount'), ...overlays.flatMap(({ lower, upper, work, merged }) => [lower, upper, work, merged]))
