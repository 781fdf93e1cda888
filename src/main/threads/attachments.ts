import { createReadStream, existsSync } from 'node:fs'
import { copyFile, cp, mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises'
import path from 'node:path'
import { buffer } from 'node:stream/consumers'
import { type Attachment, VIEWABLE } from '../../shared/attachments.ts'
import { Refusal } from '../../shared/errors.ts'
import { AttachmentId, newId, type ThreadId } from '../../shared/ids.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Message } from '../store/history.ts'
import { textOf } from '../system/text.ts'

const NAME_BYTES = 200

function fileNameFor(name: string): string {
  const plain = name.toWellFormed().replace(/[\p{Cc}/\\:*?"<>|]|^\.+$/gu, '_')
  return Buffer.from(plain).subarray(-NAME_BYTES).toString()
}

/** The files that the user adds to messages. Each is kept in a folder of its own, under its name. */
export class Attachments {
  readonly #warrantHome: WarrantHome

  constructor(warrantHome: WarrantHome) {
    this.#warrantHome = warrantHome
  }

  #folder = (threadId: ThreadId, id: AttachmentId): string => path.join(this.#warrantHome.attachments(threadId), id)

  async add(threadId: ThreadId, name: string, bytes: Uint8Array): Promise<Attachment> {
    if (bytes.length > limits.attachment)
      throw new Refusal(
        `${name} is larger than ${formatSize(limits.attachment)}. Put it in the project and name it instead.`,
      )
    const id = newId(AttachmentId)
    await mkdir(this.#folder(threadId, id), { recursive: true })
    await writeFile(path.join(this.#folder(threadId, id), fileNameFor(name)), bytes, { mode: 0o600 })
    return this.#find(threadId, id)
  }

  async #find(threadId: ThreadId, id: AttachmentId): Promise<Attachment> {
    const [name] = await readdir(this.#folder(threadId, id)).catch(() => [])
    if (name === undefined) throw new Refusal('An attachment is no longer there. Remove it, and attach the file again.')
    const file = path.join(this.#folder(threadId, id), name)
    const type = await (await import('file-type')).fileTypeFromFile(file)
    return { id, name, mime: VIEWABLE.find((mime) => mime === type?.mime) ?? null, bytes: (await stat(file)).size }
  }

  /** Looks them up for a message, and puts the pictures where the model's history keeps its own. */
  forMessage(threadId: ThreadId, ids: AttachmentId[] = []): Promise<Attachment[]> {
    return Promise.all(
      ids.map(async (id) => {
        const found = await this.#find(threadId, id)
        if (found.mime) {
          await mkdir(this.#warrantHome.images(threadId), { recursive: true })
          await copyFile(
            path.join(this.#folder(threadId, id), found.name),
            path.join(this.#warrantHome.images(threadId), id),
          )
        }
        return found
      }),
    )
  }

  /** A message as the model gets it. */
  told(threadId: ThreadId, text: string, attachments: Attachment[]): Pick<Message, 'text' | 'images'> {
    const lines = attachments.map(
      ({ id, name, bytes }) =>
        `Attached: ${JSON.stringify(path.join(this.#folder(threadId, id), name))} (${bytes} bytes)`,
    )
    const images = attachments.flatMap(({ id, mime }) => (mime ? [{ file: id, mime }] : []))
    return { text: [text, lines.join('\n')].filter(Boolean).join('\n\n'), ...(images.length > 0 && { images }) }
  }

  async read(threadId: ThreadId, id: AttachmentId): Promise<string> {
    const { name, mime } = await this.#find(threadId, id)
    const file = path.join(this.#folder(threadId, id), name)
    if (mime) return `data:${mime};base64,${await readFile(file, 'base64')}`
    return textOf(await buffer(createReadStream(file, { end: limits.outputPage - 1 })))
  }

  remove(threadId: ThreadId, id: AttachmentId): Promise<void> {
    return rm(this.#folder(threadId, id), { recursive: true, force: true })
  }

  /** Returns whether there were any. */
  async copy(from: ThreadId, to: ThreadId): Promise<boolean> {
    const folder = this.#warrantHome.attachments(from)
    if (!existsSync(folder) || (await readdir(folder)).length === 0) return false
    await cp(folder, this.#warrantHome.attachments(to), { recursive: true })
    return true
  }
}
