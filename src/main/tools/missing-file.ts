import path from 'node:path'
import { nearestPaths, pathsIn } from '../code/near-names.ts'
import { namesIn } from '../system/disk.ts'
import type { MissingFile } from '../system/real-path.ts'
import { seenFrom, type ToolContext } from './tool.ts'

/** A sentence that names what the model may have meant, of the working folder and of the folder that it named. */
export async function didYouMean({ realPath }: MissingFile, context: Omit<ToolContext, 'show'>): Promise<string> {
  const { cwd, gate, warrantHome, signal } = context
  const beside = async (folder: string) => (await namesIn(folder)).map((name) => seenFrom(cwd, path.join(folder, name)))
  const lists = await Promise.allSettled([
    gate.read(cwd).then((folder) => pathsIn({ folder, cwd, warrantHome, signal })),
    gate.read(path.dirname(realPath)).then(beside),
  ])
  const wanted = seenFrom(cwd, realPath)
  const known = lists.flatMap((list) => (list.status === 'fulfilled' ? list.value : []))
  const near = nearestPaths(
    wanted,
    known.filter((file) => file !== wanted),
  )
  return near.length > 0 ? ` Did you mean ${near.join(' or ')}?` : ''
}
