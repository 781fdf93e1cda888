import * as z from 'zod'
import { commandIds } from './commands.ts'
import { ProjectId, ThreadId } from './ids.ts'
import { method, nothing } from './method.ts'
import { FolderChoice } from './setup.ts'
import { Thread } from './threads.ts'

export const Theme = z.enum(['light', 'dark', 'system'])
export type Theme = z.infer<typeof Theme>

/** Of one entry in the log file. */
export const LOGGED_CHARS = 16_384

const command = z.enum(commandIds)

/** Desktop only. In a browser the page does these itself. */
export const desktopMethods = {
  /** The number on the app's icon. */
  'desktop/badge': method({ count: z.int().min(0) }, nothing),
  /** A system notification. Clicking it raises the window on that thread. */
  'desktop/notify': method({ threadId: ThreadId, title: z.string().max(200), body: z.string().max(500) }, nothing),
  /** For the native frame, menus and dialogs. */
  'desktop/setTheme': method({ theme: Theme }, nothing),
  /** The commands that can run now. The native menu greys out the rest. */
  'desktop/offer': method({ commands: z.array(command).max(commandIds.length) }, nothing),
  /** Shows the log file in the system's file manager. */
  'desktop/showLog': method({}, nothing),
  /** Writes a fault of the page's to the log file. */
  'desktop/log': method({ text: z.string().max(LOGGED_CHARS) }, nothing),
}

/** What the menu, a notification or a second `warrant FOLDER` asks of the window. */
export const DesktopEvent = z.discriminatedUnion('type', [
  /** Carries nothing. What was asked before the window listened follows it. */
  z.object({ type: z.literal('desktop/snapshot') }),
  z.object({ type: z.literal('desktop/command'), command }),
  z.object({ type: z.literal('desktop/thread'), thread: Thread }),
  /** A project that has no thread to show. */
  z.object({ type: z.literal('desktop/project'), projectId: ProjectId }),
  z.object({ type: z.literal('desktop/folder'), choice: FolderChoice }),
  z.object({ type: z.literal('desktop/problem'), message: z.string() }),
])
export type DesktopEvent = z.infer<typeof DesktopEvent>
