import * as z from 'zod'
import { ThreadId } from './ids.ts'
import { limits } from './limits.ts'
import { method, nothing } from './method.ts'

export const Skill = z.object({ name: z.string(), description: z.string(), file: z.string() })
export type Skill = z.infer<typeof Skill>

/** The project's files, skills and instructions. */
export const knowledgeMethods = {
  /** The best fuzzy matches among the files of the thread's folder that are not ignored, relative to it. */
  'file/find': method({ threadId: ThreadId, query: z.string().max(200) }, z.array(z.string())),
  /** `problems` name each SKILL.md that could not be read, with its line. */
  'skill/list': method({ threadId: ThreadId }, z.object({ skills: z.array(Skill), problems: z.array(z.string()) })),
  /**
   * The user's own instructions for every project: AGENTS.md in WARRANT_HOME. While that is empty, `fallback` is
   * another agent's file that is read instead.
   */
  'instructions/read': method({}, z.object({ file: z.string(), text: z.string(), fallback: z.string().optional() })),
  /** Refused when the file no longer holds `was`. */
  'instructions/write': method({ text: z.string().max(limits.message), was: z.string() }, nothing),
}
