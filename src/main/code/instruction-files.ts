import { stat } from 'node:fs/promises'
import path from 'node:path'
import type { Config } from '../config/config-file.ts'

export const AGENTS_NAMES = ['AGENTS.override.md', 'AGENTS.md']

/** Of these, the first that is not empty speaks for a folder of the project. */
export function instructionNames({ project_doc_fallback_filenames: fallbacks = [] }: Config): string[] {
  return [...new Set([...AGENTS_NAMES, ...fallbacks, 'CLAUDE.md'])]
}

/** The paths of those names that are in the folder, and neither empty files nor folders. */
export async function presentIn(folder: string, names: string[]): Promise<string[]> {
  const present = names.map(async (name) => {
    const file = path.join(folder, name)
    const stats = await stat(file).catch(() => null)
    return !stats || stats.isDirectory() || (stats.isFile() && stats.size === 0) ? [] : [file]
  })
  return (await Promise.all(present)).flat()
}
