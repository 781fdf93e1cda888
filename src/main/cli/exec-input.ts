import { createReadStream, existsSync, fstatSync, readdirSync, statSync, type Stats } from 'node:fs'
import path from 'node:path'
import { setImmediate, setTimeout } from 'node:timers/promises'
import { VIEWABLE } from '../../shared/attachments.ts'
import { Refusal, UsageError } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import { attempt } from '../system/attempt.ts'
import { asRefusal } from '../system/real-path.ts'
import { textOf } from '../system/text.ts'

/** In a shell's pipeline the command before may be slow to start. A program that spawns Warrant writes at once. */
const PIPELINE_MS = 3000
const SPAWNED_MS = 250

/** Null past the limit. */
async function bytesOf(stream: AsyncIterable<Buffer>, most: number, onData = () => {}): Promise<Buffer | null> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of stream) {
    onData()
    chunks.push(chunk)
    size += chunk.length
    if (size > most) return null
  }
  return Buffer.concat(chunks)
}

async function readStdin(onData?: () => void): Promise<string> {
  // UTF-16 takes up to twice the bytes; the exact limit is checked on the text.
  const bytes = await bytesOf(process.stdin, 2 * limits.message + 2, onData)
  if (bytes) return textOf(bytes)
  throw new Refusal(
    `The prompt is longer than ${formatSize(limits.message)}. Put the text in a file and name the file.`,
  )
}

/**
 * A shell that makes a pipeline keeps neither end of the pipe, unlike a parent that merely leaves it open or hands on
 * its own input. Only Linux tells.
 */
function isPipeline({ dev, ino }: Stats): boolean {
  const folder = `/proc/${process.ppid}/fd`
  const held = attempt(() =>
    readdirSync(folder).map((fd) => statSync(path.join(folder, fd), { throwIfNoEntry: false })),
  )
  return held?.every((file) => file?.dev !== dev || file.ino !== ino) ?? false
}

/** Many programs leave a child's input open and never write to it, so silence is waited out only in a pipeline. */
async function pipedText(): Promise<string> {
  const input = fstatSync(0)
  if (input.isFile()) return readStdin()
  if (process.stdin.isTTY || input.isCharacterDevice()) return ''
  let heard = false
  const text = readStdin(() => (heard = true))
  const inPipeline = input.isFIFO() && isPipeline(input)
  const timeout = input.isFIFO() && !inPipeline ? PIPELINE_MS : SPAWNED_MS
  // On a busy machine the timer can come before what is already in the pipe.
  const waited = setTimeout(timeout, undefined, { ref: false }).then(() => setImmediate(null))
  const whole = await Promise.race([text, waited])
  if (whole !== null) return whole
  if (heard || inPipeline) {
    console.error('Reading standard input to its end.')
    return text
  }
  process.stdin.destroy()
  console.error(
    'note: going on without standard input, which is open but silent. With "-" as the prompt, it is waited for.',
  )
  return ''
}

/** As in `codex exec`, input beside the prompt of a new thread follows it. Null continues a resumed turn. */
export async function promptOf(argument: string | undefined, resumes: boolean): Promise<string | null> {
  const fromStdin = argument === '-' || (argument === undefined && !process.stdin.isTTY)
  const prompt = fromStdin ? await readStdin() : (argument ?? '')
  if (prompt.trim() === '') {
    if (resumes) return null
    throw new UsageError('There is no prompt. Give it as an argument or on standard input.')
  }
  const piped = fromStdin || resumes ? '' : await pipedText()
  return piped.trim() === '' ? prompt : `${prompt}\n\n<stdin>\n${piped.replace(/\n$/, '')}\n</stdin>`
}

/** A file that a flag names. It may be a pipe, as the shell's `<(…)` makes. */
export async function readNamed(file: string, most: number): Promise<Buffer> {
  const bytes = await bytesOf(createReadStream(file), most).catch((error: unknown) => {
    throw new UsageError(asRefusal(error, `Cannot read ${file}`).message)
  })
  if (!bytes) throw new UsageError(`${file} is larger than ${formatSize(most)}.`)
  return bytes
}

export interface Image {
  name: string
  /** In base64. */
  data: string
}

/** Codex also takes several in one value, between commas. */
export async function readImages(values: string[] = []): Promise<Image[]> {
  const files = values.flatMap((value) => (existsSync(value) ? value : value.split(',')))
  if (files.length > limits.attachmentsPerMessage)
    throw new UsageError(`A message takes at most ${limits.attachmentsPerMessage} images.`)
  return Promise.all(
    files.map(async (file) => {
      const bytes = await readNamed(file, limits.image)
      const type = await (await import('file-type')).fileTypeFromBuffer(bytes)
      if (!VIEWABLE.some((mime) => mime === type?.mime))
        throw new UsageError(`${file} is not a PNG, JPEG, GIF or WebP image.`)
      return { name: path.basename(file), data: bytes.toString('base64') }
    }),
  )
}
