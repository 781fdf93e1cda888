import path from 'node:path'
import type { Masker } from '../sandbox/output.ts'
import { statOf } from '../system/disk.ts'
import { filesHolding, readStart, staysUncommitted } from './holders.ts'
import type { KnownSecrets, Spelling, Which } from './known.ts'
import { PLACEHOLDER, placeholdersIn } from './placeholders.ts'
import type { ProjectSecrets, Scope } from './project-secrets.ts'
import { kindOf, mayBeKey } from './sources.ts'

const WHOLE_VALUE = new RegExp(`^([^=\\n]*= *)(["']?)(${PLACEHOLDER.source})\\2(?=\\s|$)`, 'gm')
const NEEDS_NO_QUOTES = /^[\w.,:/+=@%-]*$/

/** Puts values in the place of their placeholders in one file. */
export interface Restorer {
  restore: (text: string) => string
  /** The same for text that has one character for each byte. */
  restoreBytes: (bytes: string) => string
  /** The placeholders that stand for nothing there. */
  strays: string[]
}

/** The secrets of a thread's project, found in whatever the thread can read. */
export class ThreadSecrets implements Masker {
  readonly #project: ProjectSecrets
  readonly #known: KnownSecrets
  readonly #scope: () => Scope
  readonly #pending: (work: Promise<unknown>) => void
  /** The sources that held a placeholder at the last look. */
  #suspects: string[] = []
  /** Ordinary files that have held a value whose placeholder a call named. */
  readonly #copies = new Set<string>()
  /** When each file had last changed as it was handed out for mending. */
  readonly #mended = new Map<string, number | undefined>()
  /** The spellings whose copies have been looked for. */
  readonly #sought = new Set<string>()
  #seeking: Promise<unknown> = Promise.resolve()

  constructor(project: ProjectSecrets, scope: () => Scope, pending: (work: Promise<unknown>) => void) {
    this.#project = project
    this.#known = project.known
    this.#scope = scope
    this.#pending = pending
  }

  get version(): number {
    return this.#known.version
  }

  hide = (text: string): string => this.#known.hide(text)

  hideIn<Value>(value: Value, which?: Which): Value {
    return this.#known.hideIn(value, which)
  }

  hideStart(text: string, more: boolean): { shown: string; rest: string } {
    return this.#known.hideStart(text, more)
  }

  #look(scope: Scope): Promise<string[]> {
    const looked = this.#project.look(scope)
    this.#pending(looked)
    return looked
  }

  /** Learns the values that the files hold now. */
  async refresh(): Promise<void> {
    this.#suspects = await this.#look(this.#scope())
  }

  /** The files in which a placeholder may stand for a value as of the last `refresh`, once for each change. */
  takeUnmended(): string[] {
    return [...this.#suspects, ...this.#copies].filter((file) => {
      const [last, now] = [this.#mended.get(file), statOf(file)?.ctimeMs]
      this.#mended.set(file, now)
      return now !== last
    })
  }

  /** For a file that is about to be read, and may lie where `refresh` does not look. */
  async notice(real: string): Promise<void> {
    if (kindOf(real) || mayBeKey(path.basename(real)))
      await this.#look({ ...this.#scope(), folders: [], files: [real] })
  }

  /** Frees the watches on the project's folders, until one of its threads looks again. */
  stopWatching(): void {
    this.#project.stopWatching()
  }

  #spellingsIn(text: string): Spelling[] {
    return placeholdersIn(text).flatMap((placeholder) => this.#known.spellingOf(placeholder) ?? [])
  }

  /** The files whose values the placeholders in a text stand for. */
  filesBehind(text: string): string[] {
    const holders = this.#spellingsIn(text).map(({ secret }) => [...secret.files.keys()])
    const hidden = holders.filter((files) => !files.some((file) => this.#known.revealed.includes(file)))
    return [...new Set(hidden.flatMap((files) => files.slice(0, 1)))]
  }

  /** For comparing with files, never for writing. */
  unhide(text: string, escape = (value: string) => value): string {
    return text.replaceAll(PLACEHOLDER, (placeholder) => {
      const spelling = this.#known.spellingOf(placeholder)
      return spelling ? escape(spelling.text) : placeholder
    })
  }

  #seekCopies(texts: string[]): void {
    if (texts.length === 0) return
    for (const text of texts) this.#sought.add(text)
    const { root } = this.#scope()
    const seek = async (): Promise<void> => {
      for (const file of await filesHolding(root, texts, { ignored: true })) {
        const held = kindOf(file) ? '' : await readStart(path.join(root, file))
        this.#project.remember(texts.flatMap((value) => (held.includes(value) ? [{ in: 'copy', file, value }] : [])))
      }
    }
    this.#seeking = this.#seeking.then(seek).catch(() => {})
    this.#pending(this.#seeking)
  }

  /** Call with a result. While the model thinks, this records which files hold its values, before a call can remove one. */
  shown(result: string): void {
    this.#seekCopies(this.#spellingsIn(result).flatMap(({ text }) => (this.#sought.has(text) ? [] : [text])))
  }

  /** Call with a call's input, before it runs: it may be about to remove the only copy of a value. */
  async expect(input: string): Promise<void> {
    await this.refresh()
    const texts = this.#spellingsIn(input).map(({ text }) => text)
    this.#seekCopies(texts)
    await this.#seeking
    for (const [file, held] of this.#known.copies)
      if (texts.some((text) => held.has(text))) this.#copies.add(path.join(this.#scope().root, file))
  }

  /**
   * For `written`, which goes into a file that held `before`. A placeholder stands for its value where the file has held
   * that, and in an environment file that git ignores. Elsewhere the value could end up in a commit.
   */
  async restorerFor(real: string, written: string, before = ''): Promise<Restorer> {
    const { root, nameOf, mayRead } = this.#scope()
    const name = nameOf(real)
    const kind = kindOf(real)
    let isPrivate: boolean | undefined
    const belongs = async (spelling: Spelling): Promise<boolean> => {
      const {
        text,
        secret: { files },
      } = spelling
      if (this.#known.bytesOf(spelling) === undefined) return false
      if (files.has(name) || this.#known.copies.get(name)?.has(text) || before.includes(text)) return true
      const mayCopy = kind === 'env' && [...files.keys()].some((file) => mayRead(path.resolve(root, file)))
      return mayCopy && (isPrivate ??= await staysUncommitted(real))
    }
    const meant = new Map<string, Spelling>()
    const strays: string[] = []
    for (const placeholder of placeholdersIn(written)) {
      const spelling = this.#known.spellingOf(placeholder, name)
      if (spelling && (await belongs(spelling))) meant.set(placeholder, spelling)
      else if ((spelling || kind) && !before.includes(placeholder)) strays.push(placeholder)
    }

    // The model cannot know that a value needs the quotes that it had.
    const requote = (whole: string, lead: string, _quote: string, placeholder: string): string => {
      const spelling = meant.get(placeholder)
      const quotes = spelling?.secret.files
      const quote = quotes?.get(name) ?? quotes?.values().next().value
      return quote && !NEEDS_NO_QUOTES.test(spelling?.text ?? '') ? lead + quote + placeholder + quote : whole
    }
    const restoreAs = (spell: (spelling: Spelling) => string | undefined) => (text: string) =>
      (kind === 'env' ? text.replaceAll(WHOLE_VALUE, requote) : text).replaceAll(PLACEHOLDER, (placeholder) => {
        const spelling = meant.get(placeholder)
        return (spelling && spell(spelling)) ?? placeholder
      })
    return {
      restore: restoreAs(({ text }) => text),
      restoreBytes: restoreAs((each) => this.#known.bytesOf(each)),
      strays,
    }
  }
}
