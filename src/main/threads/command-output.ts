import { StringDecoder } from 'node:string_decoder'
import { open } from 'node:fs/promises'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { ItemId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import type { Result } from '../../shared/methods.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Store } from '../store/store.ts'

type Page = Result<'command/output'>

/** Null if there is no such log. */
export async function readLog(file: string, offset: number): Promise<Page | null> {
  const log = await open(file).catch(() => null)
  if (!log) return null
  try {
    const { buffer, bytesRead } = await log.read(Buffer.alloc(limits.outputPage), 0, limits.outputPage, offset)
    // The decoder holds back a character that the page ends in the middle of.
    const text = new StringDecoder().write(buffer.subarray(0, bytesRead))
    return { text, next: bytesRead < limits.outputPage ? null : offset + Buffer.byteLength(text), cleared: false }
  } finally {
    await log.close()
  }
}

/** Short output is whole in its item; long output has a log. */
export async function readOutput(store: Store, warrantHome: WarrantHome, itemId: ItemId, offset: number) {
  const { threadId, position, body } = store.items.get(itemId)
  if (body.type !== 'command_execution') throw new Refusal('That item is not a command.')
  const page = await readLog(path.join(warrantHome.logs(threadId), `${position}.log`), offset)
  return page ?? { text: body.output, next: null, cleared: body.outputCut }
}
