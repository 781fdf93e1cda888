import { fields, terminated } from './formats.ts'
import type { Git } from './run.ts'

/** What git does to a file on its way between the work tree and a commit. */
export interface Conversion {
  /** Whether CRLF is committed as LF. `auto` leaves alone binary files and those committed with CRLF. */
  text: 'always' | 'auto' | 'never'
  checksOutCrlf: boolean
  /** A filter, an encoding or keyword expansion. */
  filtered: boolean
}

export const isOn = (value = ''): boolean => /^(true|yes|on|1)$/i.test(value)

/** Looks up the attributes that are specified, by `NAME PATH`. */
export async function attributesOf(git: Git, paths: string[], names: string[]): Promise<Map<string, string>> {
  const input = terminated(paths)
  const columns = input ? fields(await git(['check-attr', '-z', '--stdin', ...names], { input })) : []
  const values = new Map<string, string>()
  for (let at = 0; at < columns.length; at += 3) {
    const [path, name, value = ''] = columns.slice(at, at + 3)
    if (value !== 'unspecified') values.set(`${name} ${path}`, value)
  }
  return values
}

export async function conversionsOf(git: Git, paths: string[], settings: Map<string, string>) {
  const filters = ['filter', 'ident', 'working-tree-encoding']
  const values = await attributesOf(git, paths, ['text', 'eol', ...filters])
  const autocrlf = settings.get('core.autocrlf')
  const usualEnding = isOn(autocrlf) ? 'crlf' : autocrlf === 'input' ? 'lf' : (settings.get('core.eol') ?? 'native')
  return (path: string): Conversion => {
    const eol = values.get(`eol ${path}`)
    const text = values.get(`text ${path}`) ?? (eol ? 'set' : isOn(autocrlf) || autocrlf === 'input' ? 'auto' : 'unset')
    const ending = eol ?? usualEnding
    return {
      text: text === 'set' ? 'always' : text === 'auto' ? 'auto' : 'never',
      checksOutCrlf: ending === 'crlf' || (ending === 'native' && process.platform === 'win32'),
      filtered: filters.some((name) => (values.get(`${name} ${path}`) ?? 'unset') !== 'unset'),
    }
  }
}

const replaced = (bytes: Buffer, pattern: RegExp, ending: string): Buffer =>
  Buffer.from(bytes.toString('latin1').replaceAll(pattern, ending), 'latin1')
const looksBinary = (bytes: Buffer | null): boolean =>
  !!bytes && (bytes.includes(0) || /\r(?!\n)/.test(bytes.toString('latin1')))

/** The work file as it would be committed. */
export function asCommitted(work: Buffer, head: Buffer | null, { text }: Conversion): Buffer {
  if (text === 'never' || !work.includes('\r\n')) return work
  return text === 'auto' && (looksBinary(work) || head?.includes('\r\n')) ? work : replaced(work, /\r\n/g, '\n')
}

/** HEAD's content as it belongs on disk: with the endings that the work file has, or else those of a checkout. */
export function asCheckedOut(head: Buffer, work: Buffer | null, { text, checksOutCrlf }: Conversion): Buffer {
  if (text === 'never' || (text === 'auto' && (looksBinary(head) || head.includes('\r\n')))) return head
  const crlf = work?.includes('\n') && !looksBinary(work) ? work.includes('\r\n') : checksOutCrlf
  return crlf ? replaced(head, /(?<!\r)\n/g, '\r\n') : head
}
