import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { readRealFile } from '../access/real-path.ts'
import { textOf } from '../config/text.ts'
import type { Masker } from '../sandbox/output.ts'
import { filesHolding, staysUncommitted } from './holders.ts'
import type { KnownSecrets, Spelling } from './known.ts'
import { PLACEHOLDER, placeholdersIn } from './placeholders.ts'
import { LARGEST_SOURCE, type ProjectSecrets, type Scope } from './project-secrets.ts'
import { kindOf, mayBeKey } from './sources.ts'

/** A message waits no longer for the first look through a huge folder. A tool's result does. */
const PATIENCE_MS = 1000
const WHOLE_VALUE = new RegExp(`^([^=]*= *)(["']?)(${PLACEHOLDER.source})\\2(?=\\s|$)`)
const NEEDS_NO_QUOTES = /^[\w.,:/+=@%-]*$/

/** Puts values in the place of their placeholders in one file. */
export interface Restorer {
  restore: (text: string) => string
  /** The placeholders that stand for nothing there. */
  strays: string[]
}

/** The secrets of a thread's project, found in whatever the thread can read. */
export class ThreadSecrets implements Masker {
  readonly #project: ProjectSecrets
  readonly #known: KnownSecrets
  readonly #scope: () => Scope
  readonly #pending: (work: Promise<unknown>) => void
  /** Ordinary files that held a value when a command named its placeholder, with the values. */
  readonly #copies = new Map<string, string>()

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

  hideIn<Value>(value: Value): Value {
    return this.#known.hideIn(value)
  }

  hideStart(text: string, more: boolean): { shown: string; rest: string } {
    return this.#known.hideStart(text, more)
  }

  #look(scope: Scope): Promise<string[]> {
    const looked = this.#project.look(scope)
    this.#pending(looked)
    return looked
  }

  /** Learns the values that the files hold now. Returns the files in which a placeholder may stand for one. */
  async refresh(): Promise<string[]> {
    return [...new Set([...(await this.#look(this.#scope())), ...this.#copies.keys()])]
  }

  async refreshBriefly(): Promise<void> {
    await Promise.race([this.refresh(), sleep(PATIENCE_MS, null, { ref: false })])
  }

  /** For a file that is about to be read, and may lie where `refresh` does not look. */
  async notice(real: string): Promise<void> {
    if (kindOf(real) || mayBeKey(path.basename(real)))
      await this.#look({ ...this.#scope(), folders: [], files: [real] })
  }

  /** Makes `refresh` cheap, until the returned function is called. */
  watch(): () => void {
    const ends = this.#scope().folders.map((folder) => this.#project.finderOf(folder).watch())
    this.refresh().catch(() => {})
    return () => {
      for (const end of ends) end()
      this.#project.tidy()
    }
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

  /** Call before a command runs. Notes which files hold the values that it names, and returns whether it names any. */
  async expect(command: string): Promise<boolean> {
    const texts = this.#spellingsIn(command).map(({ text }) => text)
    if (texts.length === 0) return false
    const { root } = this.#scope()
    for (const name of await filesHolding(root, texts, { ignored: true })) {
      const file = path.join(root, name)
      const now = await readRealFile(file, LARGEST_SOURCE).then(textOf, () => '')
      this.#copies.set(file, [this.#copies.get(file), ...texts.filter((text) => now.includes(text))].join('\n'))
    }
    return true
  }

  /**
   * For `written`, which goes into a file that held `before`. A placeholder stands for its value where the file has held
   * that, and in an environment file that git ignores. Elsewhere the value could end up in a commit.
   */
  async restorerFor(real: string, written: string, before = this.#copies.get(real) ?? ''): Promise<Restorer> {
    const { root, nameOf, mayRead } = this.#scope()
    const name = nameOf(real)
    const kind = kindOf(real)
    const placeholders = placeholdersIn(written)
    const isPrivate = placeholders.length > 0 && kind === 'env' && (await staysUncommitted(real))
    const meant = new Map<string, Spelling>()
    const strays: string[] = []
    for (const placeholder of placeholders) {
      const spelling = this.#known.spellingOf(placeholder, name)
      const files = [...(spelling?.secret.files.keys() ?? [])]
      const mayCopy = isPrivate && files.some((file) => mayRead(path.resolve(root, file)))
      if (spelling && (mayCopy || files.includes(name) || before.includes(spelling.text)))
        meant.set(placeholder, spelling)
      else if ((spelling || kind) && !before.includes(placeholder)) strays.push(placeholder)
    }

    // The model cannot know that a value needs the quotes that it had.
    const requote = (whole: string, lead: string, _quote: string, placeholder: string): string => {
      const spelling = meant.get(placeholder)
      const quotes = spelling?.secret.files
      const quote = quotes?.get(name) ?? quotes?.values().next().value
      return quote && !NEEDS_NO_QUOTES.test(spelling?.text ?? '') ? lead + quote + placeholder + quote : whole
    }
    const restoreLine = (line: string): string =>
      (kind === 'env' ? line.replace(WHOLE_VALUE, requote) : line).replaceAll(
        PLACEHOLDER,
        (placeholder) => meant.get(placeholder)?.text ?? placeholder,
      )
    return { restore: (text) => (meant.size > 0 ? text.split('\n').map(restoreLine).join('\n') : text), strays }
  }
}
