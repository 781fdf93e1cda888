import * as z from 'zod'
import { AttachmentId } from './ids.ts'
import { limits } from './limits.ts'

/** The kinds of image that every model which sees images takes. */
export const VIEWABLE = ['image/png', 'image/jpeg', 'image/gif', 'image/webp']

/** The model sees an image itself. Of any other file it gets the path, which its tools and commands can read. */
export const Attachment = z.object({
  id: AttachmentId,
  name: z.string(),
  /** Set for an image, judged by its content. */
  mime: z.string().nullable(),
  bytes: z.int(),
})
export type Attachment = z.infer<typeof Attachment>

export const AttachmentIds = z.array(AttachmentId).max(limits.attachmentsPerMessage).optional()
