import { createReadStream, existsSync } from 'node:fs'
import { cp, mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { VIEWABLE, type Attachment } from '../../shared/attachments.ts'
import { Refusal } from '../../shared/errors.ts'
import { AttachmentId, newId, type ThreadId } from '../../shared/ids.ts'
import { limits, formatSize } from '../../shared/limits.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Message } from '../store/history.ts'
import type { Said } from '../store/queue.ts'
import { fitImage } from '../system/images.ts'
import { textOf } from '../system/text.ts'

const NAME_BYTES = 200

function fileNameFor(name: string): string {
  const plain = name.toWellFormed().replace(/[\p{Cc}/\\:*?"<>|]|^\.+$/gu, '_')
  return Buffer.from(plain).subarray(-NAME_BYTES).toString()
}

/** The files that the user adds to a thread's messages. Each is kept in a folder of its own, under its name. */
export function attachmentsOf(warrantHome: WarrantHome, threadId: ThreadId) {
  const folder = warrantHome.attachments(threadId)

  async function find(id: AttachmentId): Promise<Attachment> {
    const [name] = await readdir(join(folder, id)).catch(() => [])
    if (name === undefined) throw new Refusal('An attachment is no longer there. Remove it, and attach the file again.')
    const file = join(folder, id, name)
    const type = await (await import('file-type')).fileTypeFromFile(file)
    return { id, name, mime: VIEWABLE.find((mime) => mime === type?.mime) ?? null, bytes: (await stat(file)).size }
  }

  /** Puts a picture where the model's history keeps its own. */
  async function prepare(id: AttachmentId): Promise<Attachment> {
    const found = await find(id)
    if (!found.mime) return found
    const original = { bytes: await readFile(join(folder, id, found.name)), mime: found.mime }
    const { bytes, mime } = await fitImage(original, found.name)
    await mkdir(warrantHome.images(threadId), { recursive: true })
    await writeFile(join(warrantHome.images(threadId), id), bytes, { mode: 0o600 })
    return { ...found, mime }
  }

  return {
    forMessage: (ids: AttachmentId[] = []): Promise<Attachment[]> => Promise.all(ids.map(prepare)),
    remove: (id: AttachmentId): Promise<void> => rm(join(folder, id), { recursive: true, force: true }),

    async add(name: string, bytes: Uint8Array): Promise<Attachment> {
      if (bytes.length > limits.attachment) {
        const most = formatSize(limits.attachment)
        throw new Refusal(`${name} is larger than ${most}. Put it in the project and name it instead.`)
      }
      const id = newId(AttachmentId)
      await mkdir(join(folder, id), { recursive: true })
      await writeFile(join(folder, id, fileNameFor(name)), bytes, { mode: 0o600 })
      return find(id)
    },

    /** A message as the model gets it. */
    told({ text, attachments }: Said): Pick<Message, 'text' | 'images'> {
      const lines = attachments.map(
        ({ id, name, bytes }) => `Attached: ${JSON.stringify(join(folder, id, name))} (${bytes} bytes)`,
      )
      const images = attachments.flatMap(({ id, mime }) => (mime ? [{ file: id, mime }] : []))
      return { text: [text, lines.join('\n')].filter(Boolean).join('\n\n'), ...(images.length > 0 && { images }) }
    },

    async read(id: AttachmentId): Promise<string> {
      const { name, mime } = await find(id)
      const file = join(folder, id, name)
      if (mime) return `data:${mime};base64,${await readFile(file, 'base64')}`
      return textOf(await buffer(createReadStream(file, { end: limits.outputPage - 1 })))
    },

    /** Returns whether there were any. */
    async copyTo(other: ThreadId): Promise<boolean> {
      if (!existsSync(folder) || (await readdir(folder)).length === 0) return false
      await cp(folder, warrantHome.attachments(other), { recursive: true })
      return true
    },
  }
}

export type Attachments = ReturnType<typeof attachmentsOf>
