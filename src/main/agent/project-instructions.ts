import { existsSync } from 'node:fs'
import path from 'node:path'
import { messageOf } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import { readRealFile } from '../access/real-path.ts'
import { textOf } from '../config/text.ts'
import { isInside } from '../sandbox/paths.ts'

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
