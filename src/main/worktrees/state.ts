import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import { foldersBeside } from '../access/lineage.ts'
import { readJson } from '../config/json.ts'
import { nullIfMissing } from '../system/disk.ts'
import { replaceFile } from './kept.ts'

const id = z.string().regex(/^[0-9a-f]{40,64}$/)

/** What Warrant knows of a worktree's history. It is kept where the thread's commands cannot change it. */
const State = z.object({
  /** The user's commit that the thread's own commits follow. */
  upstream: id,
  /** The tree of all that the thread did not write: `upstream`, with the user's uncommitted work. */
  base: id,
  /** The worktree's HEAD when it was last seen. */
  head: id,
  /** The thread's commits hold uncommitted work of the user's, from an earlier base. */
  tainted: z.boolean(),
  /** The trees by which to tell that the user has discarded applied work, and their HEAD at that time. */
  applied: z.object({ files: id, beforeLast: id, beforeAll: id, revision: id }).nullable(),
  /** While the checks run on a merged result: the files before it was written, and as it was written. */
  trial: z.object({ before: id, during: id }).nullable(),
  /** The files, while the folder is put away. */
  archived: id.nullable(),
  /** The user's commits whose objects it borrows. */
  pins: z.array(id),
  /** What Warrant last put in each of the thread's branches in the user's repository. */
  copies: z.record(z.string(), id),
})
export type State = z.infer<typeof State>

export const stateFileOf = (worktree: string): string => join(foldersBeside(worktree).kept, 'state.json')

/** Null for a worktree that has no repository of its own yet. */
export async function findState(file: string): Promise<State | null> {
  const text = await readFile(file, 'utf8').catch(nullIfMissing)
  if (text === null) return null
  const { data } = State.safeParse(readJson(file, text).value)
  if (!data) throw new Refusal(`${file} is damaged. Move it away, and Warrant starts it afresh.`)
  return data
}

export const writeState = (file: string, state: State): Promise<void> => replaceFile(file, JSON.stringify(state))
