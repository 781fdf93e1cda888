import fs from 'node:fs/promises'
import { uptime } from 'node:os'
import path from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import { isInside } from '../../system/paths.ts'
import { removeTree } from '../../system/remove-tree.ts'

const PREFIX = 'warrant-view-'
/** What statfs calls tmpfs and ramfs. */
const IN_MEMORY = [0x01021994, 0x858458f6]

/** A power cut leaves views behind. After any other end they are removed at once. */
async function sweep(place: string): Promise<void> {
  const boot = Date.now() - uptime() * 1000
  for (const name of (await fs.readdir(place)).filter((each) => each.startsWith(PREFIX))) {
    const stats = await fs.lstat(path.join(place, name))
    if (stats.uid === process.getuid?.() && stats.mtimeMs < boot) await removeTree(path.join(place, name))
  }
}

/**
 * Makes the folder for all that a view writes. It lies outside the project, as an overlay demands, where no command
 * can reach it, and on a disk if there is one: a build can be larger than memory.
 */
export async function makeViewFolder(project: string, warrantHome: string, granted: string[]): Promise<string> {
  const own = path.join(warrantHome, 'views')
  await fs.mkdir(own, { recursive: true })
  const spare = await fs.realpath('/var/tmp').catch(() => null)
  const places = [own, ...(spare && !granted.some((folder) => isInside(folder, spare)) ? [spare] : [])].filter(
    (place) => !isInside(project, place),
  )
  const types = await Promise.all(places.map(async (place) => (await fs.statfs(place)).type))
  const place = places[types.findIndex((type) => !IN_MEMORY.includes(type))] ?? places[0]
  if (!place)
    throw new Refusal(`The project holds Warrant's own folder, ${warrantHome}. Set WARRANT_HOME to one outside it.`)
  await sweep(place).catch(() => {})
  return fs.mkdtemp(path.join(place, PREFIX))
}
