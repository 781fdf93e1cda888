import path from 'node:path'
import { staysUncommitted } from './holders.ts'
import type { KnownSecrets, Spelling } from './known.ts'
import { PLACEHOLDER, placeholdersIn } from './placeholders.ts'
import type { Scope } from './project-secrets.ts'
import { kindOf } from './sources.ts'

const WHOLE_VALUE = new RegExp(`^([^=\\n]*= *)(["']?)(${PLACEHOLDER.source})\\2(?=\\s|$)`, 'gm')
const NEEDS_NO_QUOTES = /^[\w.,:/+=@%-]*$/

/**
 * Puts values in the place of their placeholders in `written`, which goes into a file that held `before`. That is done
 * where the file has held the value, and in an environment file that git ignores. Elsewhere it could end up in a commit.
 */
export async function restorerFor(known: KnownSecrets, scope: Scope, real: string, written: string, before: string) {
  const [name, kind] = [scope.nameOf(real), kindOf(real)]
  let isPrivate: boolean | undefined
  async function belongs({ text, secret: { files } }: Spelling): Promise<boolean> {
    if (files.has(name) || known.copies.get(name)?.has(text) || before.includes(text)) return true
    const mayCopy = kind === 'env' && [...files.keys()].some((file) => scope.mayRead(path.resolve(scope.root, file)))
    return mayCopy && (isPrivate ??= await staysUncommitted(real))
  }
  const meant = new Map<string, Spelling>()
  /** The placeholders that stand for nothing there. */
  const strays: string[] = []
  for (const placeholder of placeholdersIn(written)) {
    const spelling = known.spellingOf(placeholder, name)
    if (spelling && known.bytesOf(spelling) && (await belongs(spelling))) meant.set(placeholder, spelling)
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
  // `restoreBytes` is for text that has one character for each byte.
  return { restore: restoreAs(({ text }) => text), restoreBytes: restoreAs((each) => known.bytesOf(each)), strays }
}
