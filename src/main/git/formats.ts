import type { FileMode } from '../../shared/review.ts'
import type { Environment } from '../system/environment.ts'

/** Git's mode for no file. */
export const noMode = '000000'
export const submoduleMode = '160000'
export const fileModes: Record<string, FileMode | undefined> = { 100644: 'file', 100755: 'executable', 120000: 'link' }

/** Git's id for no object. */
export const noObject = (objectFormat: string): string => '0'.repeat(objectFormat === 'sha256' ? 64 : 40)

/** Gives git these settings without a config file. */
export function environmentWith(settings: [key: string, value: string][]): Environment {
  const named = settings.flatMap(([key, value], at) => [
    [`GIT_CONFIG_KEY_${at}`, key],
    [`GIT_CONFIG_VALUE_${at}`, value],
  ])
  return { ...Object.fromEntries(named), GIT_CONFIG_COUNT: String(settings.length) }
}

export const fields = (output: Buffer): string[] => output.toString().split('\0').slice(0, -1)
/** As `fields`, with one character for each byte, so that a name that is not UTF-8 goes back to git as it came. */
export const rawFields = (output: Buffer): string[] => output.toString('latin1').split('\0').slice(0, -1)
export const bytesOf = (raw: string): Buffer => Buffer.from(raw, 'latin1')
/** A raw field for people to read. */
export const shown = (raw: string): string => bytesOf(raw).toString()
export const lineOf = (output: Buffer): string => output.toString().trim()
export const linesOf = (output: Buffer): string[] => output.toString().split('\n').filter(Boolean)
/** For a command's standard input, or a file of lines. */
export const terminated = (items: string[], end = '\0'): string => items.map((item) => item + end).join('')

/** A record of `ls-tree` or `ls-files --stage`: words, a tab and a path. */
export function splitRecord(record: string): { words: string[]; path: string } {
  const tab = record.indexOf('\t')
  return { words: record.slice(0, tab).split(' '), path: record.slice(tab + 1) }
}

/** Parses `config --list --null`. A key without a value is true. */
export const configEntries = (output: Buffer): [key: string, value: string][] =>
  fields(output).map((entry) => {
    const [key = '', ...value] = entry.split('\n')
    return [key, value.length > 0 ? value.join('\n') : 'true']
  })

export const branchRef = (name: string): string => `refs/heads/${name}`
export const branchOf = (ref: string): string | null => /^refs\/heads\/(.+)/.exec(ref)?.[1] ?? null

export interface RawChange {
  path: string
  modes: string[]
  blobs: string[]
  status: string | undefined
}

/** Parses `--raw -z`, without renames. */
export function rawChanges(output: Buffer, fieldsOf = fields): RawChange[] {
  const all = fieldsOf(output)
  return all.flatMap((head, at) => {
    if (at % 2 === 1) return []
    const words = head.slice(1).split(' ')
    return { path: all[at + 1] ?? '', modes: words.slice(0, 2), blobs: words.slice(2, 4), status: words[4] }
  })
}

export const alternatesOf = (objectFolders: string[]): string =>
  objectFolders.map((folder) => `${/[\n"]/.test(folder) ? JSON.stringify(folder) : folder}\n`).join('')
