import { relative } from 'node:path'
import type { FileChange } from '../../shared/changes.ts'
import { Refusal } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import { isInside } from '../system/paths.ts'
import { MissingFile, pathFrom, realPathOf } from '../system/real-path.ts'
import { ChangeList } from './change-list.ts'
import { Draft, type Step } from './draft.ts'
import { editBytes } from './edit.ts'
import type { Entry, FileEntry, LinkEntry } from './entry.ts'
import { locate } from './locate.ts'
import type { Chunk, Patch, Section } from './parse.ts'
import { type Located, locateText, locateWhole } from './replace.ts'
import { TextFile } from './text-file.ts'

export type PatchPlan = {
  /** In the patch's order. A file that several sections name is listed for each. */
  changes: FileChange[]
  steps: Step[]
  /** What the plan was made from, by path. It holds only while these stay as they are. */
  found: Map<string, Entry>
}

/** The files as the model sees them: with placeholders where they hold secret values, and only some of them at all. */
export interface ModelView {
  /** Whether it has read or made all of this content. */
  knows: (realPath: string, bytes: Buffer) => boolean
  /** Finds placeholders. */
  placeholder: RegExp | null
  /** A line as the model sees it now. */
  hide: (text: string) => string
  /** Puts the values back into text for a file that held `before`. Throws if they do not belong there. */
  restorerFor: (realPath: string, written: string, before: Buffer) => Promise<(text: string) => string>
}

const PLAIN_VIEW: ModelView = {
  knows: () => false,
  placeholder: null,
  hide: (text) => text,
  restorerFor: () => Promise.resolve((text) => text),
}

/** A plan holds every version of every file in memory. */
const MAX_BYTES_HANDLED = 4 * limits.patchedFile
/** Matching runs on the main thread, at a cost for each line however short. */
const MAX_LINES = 5_000_000
/** What makes git run code, or look elsewhere for what does. */
const GIT_CONTROLS = new Set(['hooks', 'config', 'config.worktree', 'commondir', 'gitdir'])

/** Gets the real path of everything to be read, written, created or removed, before that is touched. It may throw. */
type Check = (realPath: string) => void

/** Works out all that a patch will do, and writes nothing. */
export async function planPatch(patch: Patch, cwd: string, check: Check, view = PLAIN_VIEW) {
  const draft = new Draft((realPath) => {
    check(realPath)
    refuseGitControls(realPath)
  })
  const planner = new Planner(await realPathOf(cwd), draft, view)
  for (const section of patch.sections) await planner.plan(section)
  return { changes: planner.list.changes, steps: draft.steps, found: draft.found } satisfies PatchPlan
}

function refuseGitControls(path: string): void {
  const names = path.toLowerCase().split(/[\\/]/)
  const git = names.indexOf('.git')
  if (names.at(-1) === '.git' || (git >= 0 && names.slice(git).some((name) => GIT_CONTROLS.has(name)))) {
    throw new Refusal(`${path} belongs to git's hooks or config, which cannot be patched.`)
  }
}

class Planner {
  readonly list = new ChangeList()
  readonly #cwd: string
  readonly #draft: Draft
  readonly #view: ModelView
  #bytesHandled = 0

  constructor(cwd: string, draft: Draft, view: ModelView) {
    this.#view = view
    this.#cwd = cwd
    this.#draft = draft
  }

  async plan(section: Section): Promise<void> {
    const path = await this.#resolve(section.path)
    switch (section.kind) {
      case 'add':
        return this.#write(path, section.path, section.text)
      case 'replace':
        return this.#replace(path, section)
      case 'delete': {
        const entry = await this.#require(path, `Cannot delete ${section.path}`)
        this.#draft.remove(path, entry)
        return this.list.delete(this.#show(path), entry.kind === 'file' ? entry.bytes : Buffer.from(entry.target))
      }
      case 'update':
        return this.#update(path, section)
    }
  }

  async #update(path: string, { path: name, moveTo, chunks }: Extract<Section, { kind: 'update' }>): Promise<void> {
    const to = moveTo === null ? path : await this.#resolve(moveTo)
    if (chunks.length === 0 && to === path) throw new Refusal(`Cannot move ${name} onto itself.`)
    const target = chunks.length > 0 ? await this.#draft.follow(path) : null
    const movedTo = to === path ? null : this.#show(to)
    if (target !== null)
      await this.#edit(target, name, (seen) => this.#locate(seen, chunks, name), target === path ? movedTo : null)
    if (to === path) return

    const entry = await this.#require(path, `Cannot move ${name}`)
    await this.#requireFree(to, `Cannot move ${name} to ${moveTo}`)
    await this.#draft.move(path, entry, to)
    if (target !== path) this.list.update(this.#show(path), movedTo)
  }

  async #write(path: string, name: string, text: string): Promise<void> {
    const target = await this.#draft.follow(path)
    const entry = await this.#draft.look(target)
    if (entry.kind === 'file' && entry.bytes.length > 0 && !this.#view.knows(target, entry.bytes)) {
      throw new Refusal(
        `Cannot write ${name}: that file already exists, and you have not read all of it as it is now. ` +
          'Read it with read_file, or with cat if that cuts a line, and then write it. Or change only a part.',
      )
    }
    if (entry.kind === 'file') return this.#edit(target, name, (seen) => locateWhole(seen, text), null)

    await this.#requireFree(path, `Cannot write ${name}`)
    const replaced = this.#draft.found.get(path)
    const before = replaced?.kind === 'file' ? replaced.bytes : Buffer.alloc(0)
    const restored = (await this.#view.restorerFor(path, text, before))(text)
    await this.#draft.create(path, Buffer.from(restored))
    this.list.add(this.#show(path), restored)
  }

  async #replace(path: string, { path: name, old, text, all }: Extract<Section, { kind: 'replace' }>): Promise<void> {
    const target = await this.#draft.follow(path)
    const entry = await this.#draft.look(target)
    const isBlank = entry.kind === 'missing' || (entry.kind === 'file' && entry.bytes.length === 0)
    if (old === '' && isBlank) return this.#write(path, name, text)
    const { hide, placeholder } = this.#view
    return this.#edit(target, name, (seen) => locateText(seen, { old: hide(old), text, all }, placeholder, name), null)
  }

  #locate(seen: TextFile, chunks: Chunk[], name: string): Located {
    const { hide } = this.#view
    const shown = chunks.map(({ anchors, lines, atEnd }) => ({
      anchors: anchors.map(hide),
      lines: lines.map(({ sign, text }) => ({ sign, text: sign === '+' ? text : hide(text) })),
      atEnd,
    }))
    return { edits: locate(seen, shown, name) }
  }

  /** Every change to a file that exists. `locateIn` gets the file as the model sees it. */
  async #edit(path: string, name: string, locateIn: (seen: TextFile) => Located, movedTo: string | null) {
    const entry = await this.#require(path, `Cannot update ${name}`)
    if (entry.kind === 'link') throw new Refusal(`Cannot update ${name}: it was just replaced by a link.`)
    const file = new TextFile(entry.bytes)
    if (file.lineCount > MAX_LINES) {
      throw new Refusal(`Cannot update ${name}: it has more than ${MAX_LINES / 1e6} million lines. Use a command.`)
    }
    const { hide, restorerFor } = this.#view
    const located = locateIn(file.seenThrough(hide))
    const restore = await restorerFor(path, located.edits.flatMap(({ added }) => added).join('\n'), entry.bytes)
    const edits = located.edits.map((edit) => ({ ...edit, added: edit.added.map(restore) }))
    const after = editBytes(file, { ...located, edits }, name)
    if (after.length > limits.patchedFile) {
      throw new Refusal(`Cannot update ${name}: it would outgrow the limit of ${formatSize(limits.patchedFile)}.`)
    }
    this.#draft.rewrite(path, entry, after)
    this.list.update(this.#show(path), movedTo, file, edits)
  }

  async #resolve(name: string): Promise<string> {
    if (/(^|\/)\.{0,2}$/.test(name)) throw new Refusal(`${name} names a folder, not a file.`)
    // By name too, because the hooks may be a link to a folder that is called something else.
    refuseGitControls(name)
    return this.#draft.followFolders(pathFrom(this.#cwd, name))
  }

  async #require(path: string, failure: string): Promise<FileEntry | LinkEntry> {
    const entry = await this.#draft.look(path)
    if (entry.kind === 'link') return entry
    if (entry.kind === 'missing') throw new MissingFile(`${failure}: ${path} does not exist.`, path)
    if (entry.kind !== 'file')
      throw new Refusal(`${failure}: ${path} is ${entry.kind === 'folder' ? 'a folder' : 'not a regular file'}.`)
    this.#bytesHandled += entry.bytes.length
    if (this.#bytesHandled > MAX_BYTES_HANDLED) {
      throw new Refusal(
        `${failure}: the files of this patch add up to more than ${formatSize(MAX_BYTES_HANDLED)}. ` +
          'Name each file once, or send the patch in parts.',
      )
    }
    return entry
  }

  async #requireFree(path: string, failure: string): Promise<void> {
    const { kind } = await this.#draft.look(path)
    if (kind === 'folder') throw new Refusal(`${failure}: a folder has that name.`)
    if (kind === 'missing') return
    throw new Refusal(`${failure}: that file already exists. Delete it first, or choose another name.`)
  }

  #show(path: string): string {
    return isInside(this.#cwd, path) ? relative(this.#cwd, path) : path
  }
}
