import { join } from 'node:path'
import * as z from 'zod'
import { readProjectFile } from '../system/real-path.ts'
import { textOf } from '../system/text.ts'
import { followFolders, pathOf, type Where } from './folders.ts'
import { readOptions, valuesOf } from './options.ts'
import type { Part } from './part.ts'
import { type ReadCommand, readCommand } from './read.ts'
import { programName, quoteWords, textsOf } from './words.ts'
import { INTERPRETERS } from './writes.ts'

const MOST_SCRIPTS = 16
const LARGEST = 64 * 1024
const Manifest = z.object({ scripts: z.record(z.string(), z.string()) })

/** A target's recipe, after a call of each target that it needs. Make gives every line a shell of its own. */
function recipeOf(makefile: string, target: string | undefined): string {
  const rules = [...makefile.replaceAll('\\\n', ' ').matchAll(/^(\w[^:=\n]*):(?!=)(.*)((?:\n\t.*)*)/gm)]
  const [, , needs = '', recipe = ''] = rules.find(([, names]) => !target || names?.split(' ').includes(target)) ?? []
  const calls = (needs.split('#', 1)[0]?.match(/\S+/g) ?? []).map((need) => quoteWords(['make', need]))
  return [...calls, recipe.replaceAll(/\t[@+-]*(.*)/g, '($1\n)').replaceAll('$(RM)', 'rm')].join('\n')
}

/** The shell code of the package script, make target or script file that a part runs, and the folder it runs in. */
async function codeOf({ words }: Part, folder: string, where: Where): Promise<[string, string] | null> {
  const [program, ...rest] = words
  const name = programName(program?.text)
  const given = readOptions(rest, '-C --prefix --dir --cwd', 'anywhere')
  const operands = textsOf(given.operands)
  const [moved] = valuesOf(given, '-C', '--prefix', '--dir', '--cwd')
  const cwd = moved ? pathOf(moved, folder, where) : folder
  const textAt = async (file: string | null): Promise<string> =>
    file ? textOf(await readProjectFile(where.roots[0] ?? folder, file, LARGEST)) : ''

  if (cwd && /^(npm|pnpm|yarn|bun)$/.test(name)) {
    const task = operands.find((text) => text !== 'run' && text !== 'run-script')
    const { scripts } = Manifest.parse(JSON.parse(await textAt(join(cwd, 'package.json'))))
    return [[`pre${task}`, `${task}`, `post${task}`].flatMap((each) => scripts[each] ?? []).join('\n'), cwd]
  }
  if (cwd && name === 'make') {
    const makefile = await textAt(join(cwd, 'Makefile'))
    const targets = operands.filter((text) => !/=|^\d+$/.test(text))
    return [(targets.length > 0 ? targets : [undefined]).map((target) => recipeOf(makefile, target)).join('\n'), cwd]
  }
  const [file] = given.operands
  if (file && INTERPRETERS.test(name) && /\.\w{2,3}$/.test(file.text))
    return [quoteWords([name, await textAt(pathOf(file, folder, where))]), folder]
  if (!program || !/\/|\.sh$/.test(program.text)) return null
  const text = await textAt(pathOf(program, folder, where))
  return /^(?!#!)|^#!.*sh\b/.test(text) ? [text, folder] : null
}

/** The project's scripts that a command runs, and those that they run. One that cannot be read is left out. */
export async function scriptsOf(read: ReadCommand, where: Where) {
  const found = [{ read, where }]
  for (const script of found) {
    for (const [part, { folder }] of followFolders(script.read.parts, script.where)) {
      if (folder === null || found.length > MOST_SCRIPTS) continue
      try {
        const [code, cwd] = (await codeOf(part, folder, where)) ?? []
        if (code && cwd) found.push({ read: await readCommand(code), where: { ...where, cwd } })
      } catch {
        // What it writes stays uncertain.
      }
    }
  }
  return found.slice(1)
}
