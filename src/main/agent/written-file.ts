import { Refusal } from '../../shared/errors.ts'
import { readRealFile } from '../system/real-path.ts'
import { textOf } from '../system/text.ts'

const lineOf = (text: string, character: string): number => text.slice(0, text.indexOf(character)).split('\n').length

/** A file that a person wrote for the model. What keeps a part of it from being read rightly is added to `problems`. */
export async function readWritten(real: string, maxBytes: number, problems: string[]): Promise<string> {
  const text = textOf(await readRealFile(real, maxBytes))
  if (text.includes('\0')) throw new Refusal(`line ${lineOf(text, '\0')} is not text. Save the file as UTF-8.`)
  if (text.includes('\ufffd'))
    problems.push(`${real}, line ${lineOf(text, '\ufffd')}: a character cannot be read. Save the file as UTF-8.`)
  return text
}
