import type { SecretFile } from '../../shared/secrets.ts'
import { hideInDumps, openRowFrom } from './dumps.ts'
import { Matcher } from './matcher.ts'
import { placeholderFor, stemOf } from './placeholders.ts'
import type { Sighting } from './archive.ts'
import { replaceMatches } from './stream.ts'
import { KEY_NAME, looksRandom } from './values.ts'

interface Secret {
  name: string
  value: string
  /** The files that have held it, each with the quote that stood around it there. */
  files: Map<string, string>
}

/** One way in which a secret is written. Each has a placeholder of its own, so that hiding can be reversed exactly. */
export interface Spelling {
  text: string
  placeholder: string
  secret: Secret
}

const REGEX_SIGNS = /[\\^$.*+?()[\]{}|]/g

/** Inside other text, as in a header for Basic authentication, the encoding depends on where the value starts. */
function inBase64(value: string): string[] {
  return [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(' '.repeat(offset) + value)
    return bytes.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3))
  })
}

function escaped(name: string, value: string): [kind: string, text: string][] {
  const json = JSON.stringify(value).slice(1, -1)
  const inAscii = json.replaceAll(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
  const url = encodeURIComponent(value.toWellFormed())
  const strictUrl = url.replaceAll(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`)
  const form = new URLSearchParams({ '': value }).toString().slice(1)
  const decoded = value.includes('%')
    ? (new URLSearchParams(`=${value.replaceAll(/[+&]/g, encodeURIComponent)}`).get('') ?? '')
    : value
  const xml = value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
  const kinds = {
    JSON: [json, inAscii, json.replaceAll('/', '\\/')],
    URL: [url, strictUrl, form, encodeURI(value.toWellFormed())],
    DECODED: [decoded],
    // As a shell, Python, Docker Compose and a regular expression quote it.
    QUOTED: [
      ...[/["$`\\]/g, /['\\]/g, /[^\w%+./:=@-]/g, REGEX_SIGNS].map((signs) => value.replaceAll(signs, '\\$&')),
      value.replaceAll("'", "'\\''"),
      value.replaceAll('$', '$$$$'),
    ],
    // What a shell leaves of a value in which it sees a variable.
    EXPANDED: [value.replaceAll(/\$(\d|[a-z_]\w*)/gi, '')].filter(looksRandom),
    // As `cat` prints a UTF-16 file, where the value is not ASCII.
    GARBLED: [Buffer.from(value, 'utf16le').toString().replaceAll('\0', '')],
    XML: [xml, xml.replaceAll('"', '&quot;')],
    BASE64: name === KEY_NAME ? [] : inBase64(value),
  }
  return Object.entries(kinds).flatMap(([kind, texts]) =>
    texts.filter((text) => text.length >= 6 && !text.includes('\n')).map((text): [string, string] => [kind, text]),
  )
}

/** A file is revealed to the model only, not to whoever gets an export. */
type Which = 'unrevealed' | 'all'

/** The fields whose text the engine itself reads back. */
const STRUCTURE = /^(type|kind|status|source|origin|mime|id|.*Id|.*_id)$/

/** The secrets that one project is known to have had, and their placeholders. */
export class KnownSecrets {
  /** Goes up whenever `hide` may give another answer. */
  version = 0
  revealed: readonly string[] = []
  /** By name, the ordinary files that have held a secret, with its spellings there. */
  readonly copies = new Map<string, Set<string>>()
  readonly #key: () => Buffer
  readonly #byText = new Map<string, Spelling>()
  readonly #byPlaceholder = new Map<string, Spelling>()
  readonly #secrets = new Map<string, Secret>()
  readonly #ordinary = new Set<string>()
  readonly #matchers = new Map<Which, Matcher | null>()

  constructor(key: () => Buffer) {
    this.#key = key
  }

  #changed(): void {
    this.version++
    this.#matchers.clear()
  }

  #spell(secret: Secret, kind: string, text: string): Spelling {
    const placeholder = placeholderFor(this.#key(), kind ? `${secret.name}_${kind}` : secret.name, text)
    const spelling = { text, placeholder, secret }
    this.#byPlaceholder.set(placeholder, spelling)
    return spelling
  }

  has = (value: string): boolean => this.#secrets.has(value)

  /** Returns whether that was new. */
  add(seen: Sighting): boolean {
    const { value } = seen
    if (seen.in === 'copy') {
      const held = this.copies.get(seen.file) ?? new Set()
      this.copies.set(seen.file, held)
      return held.size < held.add(value).size
    }
    if (seen.in === 'committed code') this.#ordinary.add(value)
    else {
      const { files } = this.#secrets.get(value) ?? this.#learn(seen.name, value)
      if (files.get(seen.file) === seen.quote) return false
      files.set(seen.file, seen.quote)
    }
    this.#changed()
    return true
  }

  #learn(name: string, value: string): Secret {
    const secret: Secret = { name, value, files: new Map() }
    this.#secrets.set(value, secret)
    this.#byText.set(value, this.#spell(secret, '', value))
    for (const [kind, text] of escaped(name, value))
      if (!this.#byText.has(text)) this.#byText.set(text, this.#spell(secret, kind, text))
    return secret
  }

  setRevealed(files: readonly string[]): void {
    if (files.join('\0') !== this.revealed.join('\0')) this.#changed()
    this.revealed = files
  }

  get #real(): Secret[] {
    return [...this.#secrets.values()].filter(({ value }) => !this.#ordinary.has(value))
  }

  /** Each file, with the names of the secrets that it has held. */
  get files(): SecretFile[] {
    const held = this.#real.flatMap(({ name, files }) => [...files.keys()].map((file) => ({ file, name })))
    const byFile = [...Map.groupBy(held, ({ file }) => file)].sort(([a], [b]) => a.localeCompare(b))
    return byFile.map(([file, all]) => {
      return { file, names: [...new Set(all.map(({ name }) => name))], revealed: this.revealed.includes(file) }
    })
  }

  #matcherOf(which: Which): Matcher | null {
    const kept = this.#matchers.get(which)
    if (kept !== undefined) return kept
    const revealed = which === 'all' ? [] : this.revealed
    const hidden = new Set(this.#real.filter(({ files }) => !revealed.some((file) => files.has(file))))
    const texts = [...this.#byText.values()].filter(({ secret }) => hidden.has(secret)).map(({ text }) => text)
    const matcher = texts.length > 0 ? new Matcher(texts) : null
    this.#matchers.set(which, matcher)
    return matcher
  }

  #placeholderOf = (matched: string, of: string): string => {
    const whole = this.#byText.get(matched)
    const secret = this.#byText.get(of)?.secret
    return whole?.placeholder ?? (secret ? this.#spell(secret, 'PART', matched).placeholder : matched)
  }

  /** For text that comes in pieces: `rest` belongs before the next one. */
  hideStart = (text: string, more: boolean, which: Which = 'unrevealed'): { shown: string; rest: string } => {
    const matcher = this.#matcherOf(which)
    if (!matcher) return { shown: text, rest: '' }
    const end = more ? openRowFrom(text) : text.length
    const starred = hideInDumps(matcher, text.slice(0, end), (of) => this.#placeholderOf(of, of))
    const { shown, rest } = replaceMatches(matcher, starred, this.#placeholderOf, more)
    return { shown, rest: rest + text.slice(end) }
  }

  hide = (text: string): string => this.hideStart(text, false).shown

  /** For plain data. Returns the same value if it holds no secret. */
  hideIn = <Value>(value: Value, which: Which = 'unrevealed'): Value => {
    if (!this.#matcherOf(which)) return value
    let found = false
    const json = JSON.stringify(value, (key, each: unknown) => {
      if (typeof each !== 'string' || STRUCTURE.test(key)) return each
      const { shown } = this.hideStart(each, false, which)
      found ||= shown !== each
      return shown
    })
    return found ? JSON.parse(json) : value
  }

  /** A spelling's bytes, one character each. Those that were not UTF-8 are known from reading the file as Latin-1 too. */
  bytesOf({ text, secret }: Spelling): string | undefined {
    if (!text.includes('\ufffd')) return Buffer.from(text).toString('latin1')
    if (!secret.value.includes('\ufffd')) return Buffer.from(secret.value).toString('latin1')
    return [...this.#secrets.keys()].find(
      (value) => !value.includes('\ufffd') && Buffer.from(value, 'latin1').toString() === text,
    )
  }

  /** What a placeholder stands for. In `file`, a miscopied tag does no harm where the name alone leaves no doubt. */
  spellingOf(placeholder: string, file?: string): Spelling | undefined {
    const exact = this.#byPlaceholder.get(placeholder)
    if (exact || file === undefined) return exact
    const named = [...this.#byText.values()].filter(
      (each) => each.secret.files.has(file) && stemOf(each.placeholder) === stemOf(placeholder),
    )
    return named.length === 1 ? named[0] : undefined
  }
}
