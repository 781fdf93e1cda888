import { lstat, opendir, realpath } from 'node:fs/promises'
import { join, relative } from 'node:path'
import type { Run } from './runner.ts'

const NEVER = /^(\.(?!.*(report|result))|node_modules$|vendor$|venv$|src$|__pycache__$)/
const LIKELY = /report|result|junit|^(target|build|out|output|artifacts|coverage|logs|tmp)$/i
const BUILD = /^(target|build)$/
/** Maven and Gradle read every module themselves, so there a look into each costs little by comparison. */
const LIMITS = { any: { folders: 64, entries: 2000 }, modules: { folders: 20_000, entries: 500_000 } }
const MAX_REPORTS_IN_FOLDER = 50_000

/**
 * The XML files that the command wrote, relative to the project. The search is bounded: it takes in the folders of
 * the paths that were `named`, then those named like reports, then the nearest others.
 */
export async function writtenXml(run: Run, named: Iterable<string>, scope: keyof typeof LIMITS): Promise<string[]> {
  const top = await realpath(run.written).catch(() => null)
  if (top === null) return []
  const left = { ...LIMITS[scope] }
  const likely = [...new Set([relative(run.root, run.cwd), ''])]
  const others: string[] = []
  const seen = new Set(likely)
  const files = new Set(named)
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
  const fresh = await Promise.all(
    [...files].map(async (file) => {
      const found = await lstat(join(top, file)).catch(() => null)
      return found?.isFile() && Math.min(found.mtimeMs, found.ctimeMs) > run.startedMs ? [file] : []
    }),
  )
  return fresh.flat().sort()
}
