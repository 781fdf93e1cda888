import * as z from 'zod'
import { ThreadId } from './ids.ts'
import { method, nothing } from './method.ts'

/** Desktop only. In a browser the page does these itself. */
export const desktopMethods = {
  /** The number on the app's icon. */
  'desktop/badge': method({ count: z.int().min(0) }, nothing),
  /** A system notification. Clicking it raises the window on that thread. */
  'desktop/notify': method({ threadId: ThreadId, title: z.string().max(200), body: z.string().max(500) }, nothing),
}
