import path from 'node:path'
import { instructionNames, presentIn } from '../code/instruction-files.ts'
import { readConfig } from '../config/config-file.ts'
import type { Commands } from '../sandbox/commands.ts'
import { isInside } from '../system/paths.ts'
import { seenFrom, type ToolContext } from './tool.ts'

/** The folders that each thread has reached. Of a tool's context, only the commands last as long as the thread. */
const reached = new WeakMap<Commands, Set<string>>()

/** From the top down. The working folder and those above it are in the prompt already. */
function foldersTo(file: string, cwd: string): string[] {
  const folder = path.dirname(file)
  return folder === file || isInside(folder, cwd) ? [] : [...foldersTo(folder, cwd), folder]
}

async function unmentioned(files: string[], { cwd, warrantHome, gate, commands }: ToolContext): Promise<string[]> {
  const known = reached.get(commands) ?? new Set()
  reached.set(commands, known)
  const folders = [...new Set(files.flatMap((file) => foldersTo(file, cwd)))].filter((folder) => !known.has(folder))
  if (folders.length === 0) return []
  for (const folder of folders) known.add(folder)
  const config = readConfig(warrantHome)
  if (config.project_doc_max_bytes === 0) return []
  const found = []
  // A dependency's instructions are for those who work on it.
  for (const folder of folders.filter((name) => !name.split(path.sep).includes('node_modules'))) {
    const [file] = await presentIn(folder, instructionNames(config))
    if (file && !files.includes(file) && (await gate.read(file).catch(() => null))) found.push(file)
  }
  return found
}

/** Lines to append to a result, which point to the instructions of folders that the thread has now first reached. */
export async function nestedInstructions(files: string[], context: ToolContext): Promise<string> {
  // The call itself has succeeded, even if config.toml was broken since the turn began.
  const found = await unmentioned(files, context).catch(() => [])
  return found
    .map((file) => `\n[${seenFrom(context.cwd, file)} governs its folder. Read it, if you have not.]`)
    .join('')
}
