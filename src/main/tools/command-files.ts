import { existsSync } from 'node:fs'
import { limits } from '../../shared/limits.ts'
import { followFolders, pathOf } from '../shell/folders.ts'
import { readCommand } from '../shell/read.ts'
import { wordSet, type Word } from '../shell/words.ts'
import { readRealFile } from '../system/real-path.ts'
import { textOf } from '../system/text.ts'
import type { ToolContext } from './tool.ts'

const PRINTERS = wordSet('cat nl sed head tail tee')
const MOST_FILES = 32

/**
 * Many models read and make files with commands. Call this before one starts, and its result with what the model gets
 * back: that notes the files that the command made, or whose whole text the model then has before it.
 */
export async function watchFilesOf(command: string, cwd: string, context: ToolContext) {
  const { gate, known, secrets, warrantHome, changes } = context
  const where = { cwd, roots: [changes.projectRoot], home: warrantHome.user }
  const named = new Map<string, { made: boolean }>()
  for (const [{ words, outputs = [] }, { folder }] of followFolders((await readCommand(command)).parts, where)) {
    const pathsOf = (some: Word[]) => some.flatMap((word) => pathOf(word, folder, where) ?? [])
    const printed = PRINTERS.has(words[0]?.text ?? '') ? pathsOf(words.slice(1)) : []
    for (const file of printed) if (!named.has(file)) named.set(file, { made: false })
    for (const file of pathsOf(outputs)) named.set(file, { made: !existsSync(gate.locate(file)) })
  }

  async function note(file: string, made: boolean, shown: string[]): Promise<void> {
    const real = await gate.read(file)
    const bytes = await readRealFile(real, limits.command)
    const text = made ? '' : secrets.hide(textOf(bytes)).trim()
    if (shown.some((each) => each.includes(text))) known.add(real, bytes)
  }

  return async (result: string): Promise<void> => {
    const files = [...named].filter(([file]) => existsSync(gate.locate(file))).slice(0, MOST_FILES)
    const shown = files.length > 0 ? [command, result, result.replace(/^ *\d+\t/gm, '')] : []
    await Promise.allSettled(files.map(([file, { made }]) => note(file, made, shown)))
  }
}
