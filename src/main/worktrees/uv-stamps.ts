// uv builds an editable install again, which needs the network, unless the times that it noted are those of the sources.
import { readFile, stat, unlink, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { isDeepStrictEqual } from 'node:util'
import * as z from 'zod'
import { isInside } from '../system/paths.ts'
import { readRealFile } from '../system/real-path.ts'

const MANIFESTS = ['pyproject.toml', 'setup.py', 'setup.cfg']
const LARGEST = 1024 * 1024
const SECOND = 1_000_000_000n

const Stamps = z.looseObject({ timestamp: z.unknown(), directories: z.looseObject({ src: z.unknown() }).optional() })
const Origin = z.object({ url: z.string() })

const asStamp = (ns: bigint) => ({ secs_since_epoch: Number(ns / SECOND), nanos_since_epoch: Number(ns % SECOND) })
const statsOf = (file: string) => stat(file, { bigint: true }).catch(() => null)

async function manifestsIn(folder: string) {
  const files = MANIFESTS.map((name) => join(folder, name))
  const times = (await Promise.all(files.map(statsOf))).map((stats) => stats?.ctimeNs ?? 0n)
  const contents = await Promise.all(files.map((file) => readRealFile(file, LARGEST).catch(() => null)))
  return { timestamp: asStamp(times.reduce((a, b) => (a > b ? a : b))), contents }
}

/** Renews a copied `uv_cache.json` that was fresh, if the worktree has the same manifests. Call before its folder is relocated. */
export async function renewStamps(file: string, from: string, to: string): Promise<void> {
  const { url } = Origin.parse(JSON.parse(String(await readRealFile(join(dirname(file), 'direct_url.json'), LARGEST))))
  const source = fileURLToPath(url)
  if (!isInside(from, source)) return
  const own = to + source.slice(from.length)
  const stamps = Stamps.parse(JSON.parse(await readFile(file, 'utf8')))
  const [before, now, src] = await Promise.all([manifestsIn(source), manifestsIn(own), statsOf(join(own, 'src'))])
  if (!isDeepStrictEqual(before, { timestamp: stamps.timestamp, contents: now.contents })) return
  if (src && stamps.directories?.src) stamps.directories.src = asStamp(src.birthtimeNs)
  await unlink(file)
  await writeFile(file, JSON.stringify({ ...stamps, timestamp: now.timestamp }))
}
