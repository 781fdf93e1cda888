import { delimiter, isAbsolute, resolve } from 'node:path'
import which from 'which'
import { Refusal } from '../../../shared/errors.ts'
import { scriptOf } from '../../shell/part.ts'
import { readPlainly } from '../../shell/plain.ts'
import { programName, quoteWords, textsOf, wordSet } from '../../shell/words.ts'
import type { Environment } from '../../system/environment.ts'
import { isWithinReach } from '../../system/trusted-path.ts'

export interface EditorSearch {
  /** config.toml's `editor`: a command line. */
  configured: string | undefined
  environment: Environment
  /** Folders that the agent can write. */
  untrusted: string[]
}

export interface EditorCommand {
  argv: string[]
  inTerminal: boolean
}

type Place = (file: string, line: number) => string[]
const goto: Place = (file, line) => ['--goto', `${file}:${line}`]
const colon: Place = (file, line) => [`${file}:${line}`]
const plus: Place = (file, line) => [`+${line}`, file]
const option: Place = (file, line) => ['--line', String(line), file]

/** In order of preference. */
const families: [names: string, place: Place, inTerminal: boolean][] = [
  ['code code-insiders cursor windsurf codium', goto, false],
  ['zed zeditor subl sublime_text', colon, false],
  ['idea webstorm pycharm goland clion rustrover phpstorm rubymine rider kate mate', option, false],
  ['gnome-text-editor gedit geany xed bbedit gvim mvim', plus, false],
  ['nano nvim vim vi micro kak emacs emacsclient joe', plus, true],
  ['hx helix', colon, true],
]
const editors = new Map(
  families.flatMap(([names, place, inTerminal]) =>
    names.split(' ').map((name) => [name, { place, inTerminal }] as const),
  ),
)

/** These choose a program by the file's type, and that may be one that runs it. */
const openers = wordSet('open xdg-open gio gnome-open kde-open kde-open5 exo-open wslview start explorer cmd')
const advice = 'Set `editor` in config.toml to your editor’s command, such as "code" or "vim".'

export async function editorCommand(file: string, line: number, where: EditorSearch): Promise<EditorCommand> {
  const { configured, environment } = where
  const display = process.platform !== 'linux' || Boolean(environment['DISPLAY'] || environment['WAYLAND_DISPLAY'])
  const known = (inTerminal: boolean) =>
    [...editors].flatMap(([name, editor]) => (editor.inTerminal === inTerminal ? [name] : []))
  const choices = configured?.trim()
    ? [configured]
    : [environment['VISUAL'], ...(display ? known(false) : []), environment['EDITOR'], ...known(true)]

  let reason = 'No editor was found.'
  for (const choice of choices) {
    if (!choice?.trim()) continue
    const found = await commandOf(choice, where)
    if (typeof found === 'string') {
      if (choice === configured) reason = found
      continue
    }
    const editor = editors.get(nameOf(found[0]))
    // An editor that is not known may need a terminal, and one that does not still starts from one.
    const inTerminal = editor?.inTerminal ?? true
    if (!inTerminal && !display && choice !== configured && choice !== environment['VISUAL']) continue
    // An absolute path cannot be taken for an option or an editor's command.
    const place = editor?.place(resolve(file), Math.max(1, Math.trunc(line))) ?? [resolve(file)]
    return { argv: [...found, ...place], inTerminal }
  }
  throw new Refusal(`${reason} ${advice}`)
}

const nameOf = (path: string | undefined): string =>
  programName(path?.replaceAll('\\', '/')).replace(/\.(exe|cmd|sh)$/, '')

/** The words of a command line with its program found, or why it cannot be used. */
async function commandOf(commandLine: string, where: EditorSearch): Promise<string[] | string> {
  const home = quoteWords([where.environment['HOME'] ?? '~'])
  const source = commandLine.trim().replaceAll(/(?<=^|\s)~(?=\/)/g, () => home)
  const script = readPlainly(scriptOf(source))
  const [only, another] = script?.parts ?? []
  if (!only || another || script?.redirects) return `The editor "${commandLine}" is not a single command.`
  const [typed = '', ...rest] = textsOf(only.words)
  if (openers.has(nameOf(typed))) return `"${typed}" could run the file instead of showing it.`
  const folders = (where.environment['PATH'] ?? '').split(delimiter).filter((folder) => isAbsolute(folder))
  const paths = isAbsolute(typed) ? [typed] : /[\\/]/.test(typed) ? [] : folders.map((folder) => resolve(folder, typed))
  let reason = `The editor "${typed}" was not found.`
  for (const path of paths) {
    const program = await which(path, { nothrow: true })
    if (program && !(await isWithinReach(program, where.untrusted))) return [program, ...rest]
    if (program) reason = `The editor ${program} is in a folder that the agent can write.`
  }
  return reason
}
