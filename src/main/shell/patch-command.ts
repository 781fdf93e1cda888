import { Refusal } from '../../shared/errors.ts'
import { readCommand } from './read.ts'
import { readWord } from './words.ts'

/** A command that starts with a patch. `rest` is the shell text that follows, to be run in `folder` too. */
export type PatchCommand = { folder: string; patch: string; rest: string }

const PATCHER = 'apply_?patch'
const WORD = String.raw`(?:'[^']*'|"[^"\\]*(?:\\[^][^"\\]*)*"|\\.|[^\s;&|<>()'"\\])+`
const CD = String.raw`^\s*(?:cd\s+(?:--\s+)?(?<folder>${WORD})[ \t]*(?:&&|;|\n)\s*)?`
const IN_SHELL = new RegExp(String.raw`^\s*(?:ba|z)?sh\s+-l?c\s+(${WORD})\s*$`)
const AS_ARGUMENT = new RegExp(String.raw`${CD}${PATCHER}[ \t]+(?:<<<[ \t]*)?(?<word>${WORD})[ \t]*(?:&&|;|\n|$)`)
const AS_DOCUMENT = new RegExp(
  String.raw`${CD}(?:(?<cat>cat)|${PATCHER})[ \t]*<<(?<dash>-?)[ \t]*(?<mark>${WORD})` +
    String.raw`(?<pipe>[ \t]*\|[ \t]*${PATCHER})?[ \t]*(?:(?:&&|;)(?<next>.*))?\r?\n`,
)

const mentionsPatcher = (command: string): boolean => new RegExp(PATCHER).test(command)

function readDocument(command: string): PatchCommand | null {
  const opening = AS_DOCUMENT.exec(command)
  const { folder = '.', cat, dash, mark = '', pipe, next = '' } = opening?.groups ?? {}
  if (!opening || Boolean(cat) !== Boolean(pipe)) return null
  const end = readWord(mark).text
  const written = command.slice(opening[0].length).split('\n')
  const lines = dash ? written.map((line) => line.replace(/^\t+/, '')) : written
  const closing = lines.findIndex((line) => line.trimEnd() === end)
  const length = closing < 0 ? lines.length : closing
  const patch = lines.slice(0, length).join('\n')
  // Without quotes bash would drop such a backslash, and nothing tells whether the model counted on that.
  if (end === mark && /\\[$`\\\n]/.test(patch)) return null
  return { folder, patch, rest: [next, ...written.slice(length + 1)].join('\n') }
}

function readArgument(command: string): PatchCommand | null {
  const found = AS_ARGUMENT.exec(command)
  const { folder = '.', word = '' } = found?.groups ?? {}
  const { text, literal } = readWord(word)
  return found && literal ? { folder, patch: text, rest: command.slice(found[0].length) } : null
}

/** Codex has a program for patches, and its models call that from the shell. Null unless the meaning is certain. */
export function readPatchCommand(command: string): PatchCommand | null {
  if (!mentionsPatcher(command)) return null
  const script = readWord(IN_SHELL.exec(command)?.[1] ?? '$')
  const text = script.literal ? script.text : command
  const found = readDocument(text) ?? readArgument(text)
  if (!found) return null
  const folder = readWord(found.folder)
  const isKnown = folder.literal ? folder.text !== '-' : /^~(\/[\w./-]*)?$/.test(found.folder)
  return isKnown ? { ...found, folder: folder.text, rest: found.rest.trim() } : null
}

/** For a command that `readPatchCommand` cannot read. Bash would run the rest of it without the patch. */
export async function refusePatcher(command: string): Promise<void> {
  if (!mentionsPatcher(command)) return
  const { parts } = await readCommand(command)
  if (!parts.some(({ words }) => new RegExp(`^${PATCHER}$`).test(words[0]?.text ?? ''))) return
  throw new Refusal(
    'apply_patch is no program here, so nothing ran. Call it as a tool, ' +
      "or start the command with apply_patch <<'EOF', quotes included.",
  )
}
