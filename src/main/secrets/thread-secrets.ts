import path from 'node:path'
import { statOf } from '../system/disk.ts'
import { filesHolding, readStart } from './holders.ts'
import type { Spelling } from './known.ts'
import { PLACEHOLDER, placeholdersIn } from './placeholders.ts'
import type { ProjectSecrets, Scope } from './project-secrets.ts'
import { restorerFor } from './restorer.ts'
import { kindOf, mayBeKey } from './sources.ts'

export type ThreadSecrets = ReturnType<typeof threadSecrets>
export type Restorer = Awaited<ReturnType<typeof restorerFor>>

/** The secrets of a thread's project, found in whatever the thread can read. `track` is given all work under way. */
export function threadSecrets(project: ProjectSecrets, scope: () => Scope, track: <T>(work: Promise<T>) => Promise<T>) {
  const { known } = project
  /** The sources that held a placeholder at the last look. */
  let suspects: string[] = []
  /** Ordinary files that have held a value whose placeholder a call named. */
  const copies = new Set<string>()
  /** When each file had last changed as it was handed out for mending. */
  const mended = new Map<string, number | undefined>()
  /** The spellings whose copies have been looked for. */
  const sought = new Set<string>()
  let seeking: Promise<unknown> = Promise.resolve()

  const spellingsIn = (text: string): Spelling[] => placeholdersIn(text).flatMap((each) => known.spellingOf(each) ?? [])

  /** Learns the values that the files hold now. */
  async function refresh(): Promise<void> {
    suspects = await track(project.look(scope()))
  }

  function seekCopies(texts: string[]): void {
    if (texts.length === 0) return
    for (const text of texts) sought.add(text)
    const { root } = scope()
    const seek = async (): Promise<void> => {
      for (const file of await filesHolding(root, texts, { ignored: true })) {
        const held = kindOf(file) ? '' : await readStart(path.join(root, file))
        project.remember(texts.flatMap((value) => (held.includes(value) ? [{ in: 'copy', file, value }] : [])))
      }
    }
    seeking = track(seeking.then(seek).catch(() => {}))
  }

  return {
    get version(): number {
      return known.version
    },
    hide: known.hide,
    hideIn: known.hideIn,
    hideStart: known.hideStart,
    refresh,
    /** Frees the watches on the project's folders, until one of its threads looks again. */
    stopWatching: project.stopWatching,
    restorerFor: (real: string, written: string, before = '') => restorerFor(known, scope(), real, written, before),

    /** The files in which a placeholder may stand for a value as of the last `refresh`, once for each change. */
    takeUnmended: (): string[] =>
      [...suspects, ...copies].filter((file) => {
        const [last, now] = [mended.get(file), statOf(file)?.ctimeMs]
        mended.set(file, now)
        return now !== last
      }),

    /** For a file that is about to be read, and may lie where `refresh` does not look. */
    async lookAt(real: string): Promise<void> {
      if (kindOf(real) || mayBeKey(path.basename(real)))
        await track(project.look({ ...scope(), folders: [], files: [real] }))
    },

    /** The files whose values the placeholders in a text stand for. */
    filesBehind(text: string): string[] {
      const holders = spellingsIn(text).map(({ secret }) => [...secret.files.keys()])
      const hidden = holders.filter((files) => !files.some((file) => known.revealed.includes(file)))
      return [...new Set(hidden.flatMap((files) => files.slice(0, 1)))]
    },

    /** For comparing with files, never for writing. */
    unhide: (text: string, escape = (value: string) => value): string =>
      text.replaceAll(PLACEHOLDER, (placeholder) => {
        const spelling = known.spellingOf(placeholder)
        return spelling ? escape(spelling.text) : placeholder
      }),

    /** Call with a result. While the model thinks, this records which files hold its values, before a call removes one. */
    shown: (result: string): void =>
      seekCopies(spellingsIn(result).flatMap(({ text }) => (sought.has(text) ? [] : text))),

    /** Call with a call's input, before it runs: it may be about to remove the only copy of a value. */
    async expect(input: string): Promise<void> {
      await refresh()
      const texts = spellingsIn(input).map(({ text }) => text)
      seekCopies(texts)
      await seeking
      for (const [file, held] of known.copies)
        if (texts.some((text) => held.has(text))) copies.add(path.join(scope().root, file))
    },
  }
}
