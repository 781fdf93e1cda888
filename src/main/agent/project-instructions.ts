import { existsSync } from 'node:fs'
import path from 'node:path'
import { messageOf } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import { readRealFile } from '../access/real-path.ts'
import type { Config } from '../config/config-file.ts'
import type { Home } from '../config/home.ts'
import { textOf } from '../config/text.ts'
import { isInside } from '../sandbox/paths.ts'
import type { Tool } from '../tools/tool.ts'

const NAME = 'AGENTS.md'

function foldersDown(root: string, cwd: string): string[] {
  return cwd === root || !isInside(root, cwd) ? [cwd] : [...foldersDown(root, path.dirname(cwd)), cwd]
}

/**
 * The AGENTS.md files from the project's root down to the working folder. `admit` resolves a path's links and
 * throws unless it is granted. `problems` are for the user.
 */
export async function readProjectInstructions(root: string, cwd: string, admit: (file: string) => Promise<string>) {
  const sections: string[] = []
  const problems: string[] = []
  let room: number = limits.projectInstructions
  for (const file of foldersDown(root, cwd)
    .map((folder) => path.join(folder, NAME))
    .filter((name) => existsSync(name))) {
    try {
      const bytes = Buffer.from(textOf(await readRealFile(await admit(file), limits.message)).trim())
      const cut = bytes.length > room
      if (cut)
        problems.push(
          `${file} was cut: together, the ${NAME} files may hold ${formatSize(limits.projectInstructions)}.`,
        )
      if (bytes.length > 0)
        sections.push(`From ${file}:\n${bytes.subarray(0, room).toString()}${cut ? '\n[... cut]' : ''}`)
      room = Math.max(0, room - bytes.length)
    } catch (error) {
      problems.push(`${file} was not read: ${messageOf(error)}`)
    }
  }
  return { text: sections.join('\n\n'), problems }
}

export interface Sources {
  root: string
  cwd: string
  home: Home
  config: Config
  environment: NodeJS.ProcessEnv
  /** Resolves a path's links, and throws unless it is granted. */
  admit: (file: string) => Promise<string>
}

/** What the model is told as a turn begins. `problems` are for the user. */
export async function readKnowledge({
  root,
  cwd,
  admit,
}: Sources): Promise<{ text: string; problems: string[]; tools: Tool[] }> {
  return { ...(await readProjectInstructions(root, cwd, admit)), tools: [] }
}
