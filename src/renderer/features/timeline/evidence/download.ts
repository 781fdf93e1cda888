import type { Params } from '../../../../shared/methods.ts'
import { call } from '../../../connection/engine.ts'

/** The browser reads the blob some time after the click. */
const KEPT_MS = 60_000

/** On the desktop, a download opens the system's save dialog. */
export async function downloadThread(params: Params<'thread/export'>): Promise<void> {
  const { name, text } = await call('thread/export', params)
  const link = document.createElement('a')
  link.href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }))
  link.download = name
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), KEPT_MS)
}
