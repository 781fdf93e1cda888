import { isAbsolute, resolve, sep } from 'node:path'
import { isInsideAsWritten } from '../system/paths.ts'
import { readOptions } from './options.ts'
import type { Part, Shell } from './part.ts'
import { textsOf, type Word } from './words.ts'

export type Where = { cwd: string; roots: string[]; home: string }

/** Null stands for a folder that is known only when the command runs. */
export type Folder = string | null

/** `fallback` is where the part runs if a `cd` before it fails and nothing stops the script. */
export type Place = { folder: Folder; fallback: Folder }

type State = Place & { previous: Folder; stack: Pushed; stopsOnError: boolean }
type Pushed = { folder: Folder; below: Pushed } | null

const longestPath = 4096
const lookAhead = 10
const reference = /\$(\w+)|\$\{(\w+)(?::?\?[^{}]*)?\}|\$\(([^()]*)\)|`([^`]*)`/g

/** The absolute path that a word names, wildcards left in. Null if it depends on a value that is not known. */
export function pathOf(word: Word, folder: Folder, where: Where): Folder {
  let { text } = word
  if (!word.literal) {
    const valueOf = (name = ''): Folder => {
      if (name === 'HOME') return where.home
      if (name === 'PWD' || /^pwd( -[LP])?$/.test(name)) return folder
      if (name !== 'git rev-parse --show-toplevel' || folder === null) return null
      return where.roots.find((root) => isInsideAsWritten(root, folder)) ?? null
    }
    text = text
      .replace(/^~(\+?)(?=\/|$)/, (_, plus) => (plus ? '${PWD}' : '${HOME}'))
      .replaceAll(reference, (_, bare, braced, command, ticked) => valueOf(bare ?? braced ?? command ?? ticked) ?? '\0')
    if (text.includes('\0') || /^~|\$[{(@*]/.test(text)) return null
  }
  if (text === '' || (folder === null && !isAbsolute(text))) return null
  const path = resolve(folder ?? sep, text)
  return path.length > longestPath ? null : path
}

/** Follows `cd`, `pushd` and `popd` through a command, to say where each part runs. */
export function* followFolders(parts: Part[], where: Where): Generator<[Part, Place]> {
  const start: State = { folder: where.cwd, fallback: null, previous: null, stack: null, stopsOnError: false }
  const states = new Map<Shell, State>()
  const stateOf = (shell: Shell): State => {
    let owner: Shell | null = shell
    while (owner && !states.has(owner)) owner = owner.parent
    return (owner && states.get(owner)) ?? start
  }
  for (const [index, part] of parts.entries()) {
    const state = stateOf(part.shell)
    yield [part, state]
    const checked = state.stopsOnError || isChecked(part, parts.slice(index + 1, index + lookAhead))
    states.set(part.shell, stateAfter(part, state, checked, where))
  }
}

/** Whether `&&` or `||` follows. The parts inside its own substitutions may come between. */
function isChecked(part: Part, following: Part[]): boolean {
  const next = following.find(({ shell, after }) => shell === part.shell || after === '&&' || after === '||')
  return next?.after === '&&' || next?.after === '||'
}

function stateAfter({ words }: Part, state: State, checked: boolean, where: Where): State {
  const [name, ...rest] = textsOf(words)
  if (name === 'set' && rest.some((text) => /^-\w*e|^errexit$/.test(text))) return { ...state, stopsOnError: true }
  if (name === 'popd') return { ...state, folder: state.stack?.folder ?? null, stack: state.stack?.below ?? null }
  if (name !== 'cd' && name !== 'pushd') return state
  const [path] = readOptions(words.slice(1), '', 'leading').operands
  const unnamed = rest.includes('-') ? state.previous : where.home
  return {
    ...state,
    folder: path ? pathOf(path, state.folder, where) : unnamed,
    fallback: checked ? null : (state.fallback ?? state.folder),
    previous: state.folder,
    stack: name === 'pushd' ? { folder: state.folder, below: state.stack } : state.stack,
  }
}
