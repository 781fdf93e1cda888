import { lstat, opendir, realpath } from 'node:fs/promises'
import { join, relative, resolve, sep } from 'node:path'
import { isInsideAsWritten } from '../../system/paths.ts'
import type { EndedCommand } from './runner.ts'

const NEVER = /^(\.(?!.*(report|result))|node_modules$|vendor$|venv$|src$|__pycache__$)/
const LIKELY = /report|result|junit|^(target|build|out|output|artifacts|coverage|logs|tmp)$/i
const BUILD = /^(target|build)$/
/** Maven and Gradle read every module themselves, so there a look into each costs little by comparison. */
const LIMITS = { any: { folders: 64, entries: 2000 }, modules: { folders: 20_000, entries: 500_000 } }
const MAX_REPORTS_IN_FOLDER = 50_000

/**
 * The XML files that the command wrote, relative to the project. The search is bounded: it takes in the
 * paths that it `printed`, then the folders named like reports, then the nearest others.
 */
export async function writtenXml(ended: EndedCommand, printed: string[], scope: keyof typeof LIMITS) {
  const top = await realpath(ended.written).catch(() => null)
  if (top === null) return []
  const left = { ...LIMITS[scope] }
  const likely = [...new Set([relative(ended.root, ended.cwd), ''])]
  const others: string[] = []
  const seen = new Set(likely)
  const named = printed.map((word) => resolve(ended.cwd, word)).filter((path) => isInsideAsWritten(ended.root, path))
  const files = new Set(named.map((path) => relative(ended.root, path)))
  for (let l = 0, o = 0; left.folders-- > 0;) {
    const isLikely = l < likely.length
    const folder = isLikely ? likely[l++] : others[o++]
    if (folder === undefined || (!isLikely && left.entries <= 0)) break
    const inBuild = scope === 'modules' && BUILD.test(folder.split(/[\\/]/).at(-1) ?? '')
    let room = /report|result/i.test(folder) ? MAX_REPORTS_IN_FOLDER : LIMITS[scope].entries
    for await (const entry of await opendir(join(top, folder), { bufferSize: 256 }).catch(() => [])) {
      left.entries--
      if (room-- <= 0) break
      const path = join(folder, entry.name)
      if (entry.isFile() && entry.name.endsWith('.xml')) files.add(path)
      if (!entry.isDirectory() || NEVER.test(entry.name) || seen.has(path)) continue
      if (LIKELY.test(entry.name) || /test-results/.test(folder)) likely.push(path)
      else if (!inBuild) others.push(path)
    }
  }
  const fresh = [...files].map(async (file) => {
    const found = await lstat(join(top, file)).catch(() => null)
    return found?.isFile() && Math.min(found.mtimeMs, found.ctimeMs) > ended.startedMs ? file.replaceAll(sep, '/') : []
  })
  return (await Promise.all(fresh)).flat().sort()
}
