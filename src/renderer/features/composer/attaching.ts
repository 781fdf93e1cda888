import { useEffect, useEffectEvent, useState } from 'react'
import { create } from 'zustand'
import type { Attachment } from '../../../shared/attachments.ts'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { formatSize, limits } from '../../../shared/limits.ts'
import { call } from '../../connection/calls.ts'

interface Upload {
  name: string
  done: Promise<void>
}

/** The files that are on their way to the engine. */
const useUploads = create<Partial<Record<ThreadId, Upload[]>>>(() => ({}))

const uploadsTo = (threadId: ThreadId) => useUploads.getState()[threadId] ?? []
const setUploads = (threadId: ThreadId, uploads: Upload[]) => useUploads.setState({ [threadId]: uploads })

export const useComing = (threadId: ThreadId) => useUploads((all) => all[threadId])?.map(({ name }) => name)

/** Rejects when one of them fails, so that a message never leaves without a file that was meant to go with it. */
export const uploadsDone = (threadId: ThreadId) => Promise.all(uploadsTo(threadId).map(({ done }) => done))

export const textFile = (name: string, text: string) => new File([text], name, { type: 'text/plain' })

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(typeof reader.result === 'string' ? (reader.result.split(',')[1] ?? '') : '')
    reader.onerror = () => reject(new Refusal('It cannot be read. If it is a folder, attach the files in it.'))
    reader.readAsDataURL(file)
  })
}

async function send(threadId: ThreadId, file: File): Promise<Attachment> {
  try {
    if (file.size > limits.attachment) {
      throw new Refusal(`A file can hold ${formatSize(limits.attachment)}. Put it in the project and name it with @.`)
    }
    return await call('attachment/add', { threadId, name: file.name, data: await base64Of(file) })
  } catch (error) {
    throw new Refusal(`${file.name} was not attached. ${messageOf(error)}`)
  }
}

/** One after another, so that they keep their order. A file that is refused does not hold up the others. */
export async function upload(
  threadId: ThreadId,
  files: File[],
  attached: number,
  onAdded: (attachment: Attachment) => void,
): Promise<void> {
  if (attached + uploadsTo(threadId).length + files.length > limits.attachmentsPerMessage) {
    throw new Refusal(`A message can carry ${limits.attachmentsPerMessage} files, so none of these was attached.`)
  }
  const started = files.map((file) => {
    const others = () => uploadsTo(threadId).filter((each) => each.done !== done)
    const done: Promise<void> = Promise.allSettled(uploadsTo(threadId).map((earlier) => earlier.done))
      .then(() => send(threadId, file))
      .then(onAdded)
      .finally(() => setUploads(threadId, others()))
    setUploads(threadId, [...others(), { name: file.name, done }])
    return done
  })
  const failures = (await Promise.allSettled(started)).filter((outcome) => outcome.status === 'rejected')
  if (failures.length > 0) throw new Refusal(failures.map(({ reason }) => messageOf(reason)).join('\n'))
}

const hasFiles = ({ dataTransfer }: DragEvent) => dataTransfer?.types.includes('Files') ?? false
const isField = (target: EventTarget | null) =>
  target instanceof Element && target.matches('input:read-write, textarea:read-write')

// Left alone, a browser opens a dropped file or link in place of the page. Only text dropped into a field is its affair.
for (const type of ['dragover', 'drop'] as const) {
  addEventListener(type, (event) => {
    if (hasFiles(event) || !isField(event.target)) event.preventDefault()
  })
}

/** Takes files that are dropped anywhere in the window, and tells whether some are being held over it. */
export function useDroppedFiles(onDrop: (files: File[]) => void): boolean {
  const [held, setHeld] = useState(false)
  const dropped = useEffectEvent(onDrop)
  useEffect(() => {
    const listening = new AbortController()
    const on = (type: 'dragover' | 'dragleave' | 'drop', listener: (event: DragEvent) => void) =>
      addEventListener(type, listener, { signal: listening.signal })
    on('dragover', (event) => setHeld(hasFiles(event)))
    on('dragleave', ({ relatedTarget }) => relatedTarget === null && setHeld(false))
    on('drop', (event) => {
      setHeld(false)
      if (hasFiles(event)) dropped([...(event.dataTransfer?.files ?? [])])
    })
    return () => listening.abort()
  }, [])
  return held
}
