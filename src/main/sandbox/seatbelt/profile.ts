import { ancestorsOf } from '../../system/paths.ts'
import type { Exposure, Guard, Policy } from '../backend.ts'
import { accessTo } from '../policy.ts'
import { BASE_RULES, FIXED_FILE_RULES, HIDE, PRIVATE_FOLDERS, READ, SYSTEM_FOLDERS, WRITE } from './system.ts'

const verdict = (allowed: boolean): string => (allowed ? 'allow' : 'deny')

/**
 * Of the rules that name an operation in the same words, the last that matches decides. Every path that is not a
 * constant is a parameter, and the launcher adds TERMINAL. `listed` are folders whose names can be read, and no more.
 */
export function profileOf({ exposures, guards }: Policy, closedPorts: number[], listed: string[] = []) {
  const names = new Map<string, string>()
  const parameter = (file: string): string => {
    if (!names.has(file)) names.set(file, `PATH_${names.size}`)
    return `(param "${names.get(file)}")`
  }

  function expose({ path: file, access }: Exposure): string[] {
    const below = `(subpath ${parameter(file)})`
    const writing = verdict(access === 'write')
    return [
      `(${access === 'hidden' ? HIDE : `allow ${READ}`} ${below})`,
      `(${writing} ${WRITE} ${below})`,
      `(${writing} network-bind network-inbound (local unix-socket ${below}))`,
      `(${writing} network-outbound (remote unix-socket ${below}))`,
    ]
  }

  const guard = ({ path: file, kind }: Guard): string[] =>
    kind === 'pinned' ? [] : [`(${verdict(kind === 'reopened')} ${WRITE} (subpath ${parameter(file)}))`]

  // A rule holds for a name, so moving a folder on the way would take what is below it out of the rule's reach.
  const ways = [...exposures, ...guards].flatMap(({ path }) => [path, ...ancestorsOf(path)])
  const pinned = [...new Set(ways)].filter((file) => file !== '/' && accessTo(exposures, file) === 'write')

  const rules = [
    ...BASE_RULES,
    `(allow ${READ} ${SYSTEM_FOLDERS.map((folder) => `(subpath "${folder}")`).join(' ')})`,
    `(${HIDE} ${PRIVATE_FOLDERS.map((folder) => `(subpath "${folder}")`).join(' ')})`,
    ...exposures.toSorted((a, b) => a.path.length - b.path.length).flatMap(expose),
    ...guards.flatMap(guard),
    ...FIXED_FILE_RULES,
    ...listed.map(
      (folder) => `(allow file-read-data (require-all (vnode-type DIRECTORY) (literal ${parameter(folder)})))`,
    ),
    ...pinned.map((file) => `(deny file-write-unlink (literal ${parameter(file)}))`),
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    // TCP alone, since a resolver on the loopback would carry data out by UDP.
    '(allow network-outbound (remote tcp "localhost:*"))',
    ...closedPorts.map((port) => `(deny network-outbound (remote tcp "localhost:${port}"))`),
  ]
  return { text: rules.join('\n'), parameters: Object.fromEntries([...names].map(([file, name]) => [name, file])) }
}
