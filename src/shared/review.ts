import * as z from 'zod'
import { TurnId } from './ids.ts'
import { RepositoryStep } from './repositories.ts'

/** `turn` and `thread` hold only what the agent did, less what was reverted since. */
export const ChangeScope = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('turn'), turnId: TurnId }),
  z.object({ kind: z.literal('thread') }),
  z.object({ kind: z.literal('uncommitted') }),
])
export type ChangeScope = z.infer<typeof ChangeScope>

export const FileMode = z.enum(['file', 'executable', 'link'])
export type FileMode = z.infer<typeof FileMode>

export const ChangedFile = z.object({
  /** Names this change to this content: it stays the same for as long as the diff does. */
  id: z.string(),
  /** Relative to the project's folder when inside it, else absolute. */
  path: z.string(),
  renamedFrom: z.string().nullable(),
  kind: z.enum(['add', 'update', 'delete']),
  /** Set when the mode changed. */
  modes: z.object({ from: FileMode, to: FileMode }).nullable(),
  /** `huge` is text that is too long to show. `uncaptured`: no snapshot holds one side. */
  content: z.enum(['text', 'image', 'binary', 'huge', 'uncaptured']),
  added: z.int(),
  removed: z.int(),
  /** False when it cannot be told from what the user or another thread did meanwhile. */
  certain: z.boolean(),
})
export type ChangedFile = z.infer<typeof ChangedFile>

export const ChangeList = z.object({
  /** At most `limits.listedFiles` of the `total`. */
  files: z.array(ChangedFile),
  total: z.int(),
  /** Why there is no list, or why it may be incomplete: no repository, a failed or a cleared snapshot. */
  problem: z.string().nullable(),
})
export type ChangeList = z.infer<typeof ChangeList>

/** Each line starts with a space, `+` or `-`, and has no ending. `\` marks the line above as having no final newline. */
export const Hunk = z.object({ oldStart: z.int(), newStart: z.int(), lines: z.array(z.string()) })
export type Hunk = z.infer<typeof Hunk>

/** Null where the file does not exist or was not captured. `image` is a data URL. */
const Side = z.object({ bytes: z.int(), image: z.string().nullable() }).nullable()

export const FileDiff = z.object({ hunks: z.array(Hunk), before: Side, after: Side })
export type FileDiff = z.infer<typeof FileDiff>

/** `undo` and `redo` are of one turn. `rewind` takes back every turn from this one to the latest. */
export const Reversal = z.object({ action: z.enum(['undo', 'redo', 'rewind']), turnId: TurnId })
export type Reversal = z.infer<typeof Reversal>

const names = z.array(z.string().max(4096))

/** Each list has paths as they are shown, or the ids of changes in git. */
export const UndoChoice = z.object({
  /** Uncertain changes to take back too. */
  picked: names,
  leftOut: names.default([]),
  /** Conflicting files that go back whole, without their later edits. */
  replaced: names.default([]),
})
export type UndoChoice = z.infer<typeof UndoChoice>

export const ReversalPreview = z.object({
  /** What would happen to each file, as a diff from the files as they are now. */
  files: z.array(ChangedFile),
  /** The paths that are taken back unless they are left out. */
  certain: z.array(z.string()),
  /** Paths with changes that may not be the turn's. Each is taken back only if it is picked. */
  uncertain: z.array(z.string()),
  /** While one `blocks`, nothing is changed: it must be left out or replaced. The others stay as they are. */
  conflicts: z.array(z.object({ path: z.string(), why: z.string(), replaceable: z.boolean(), blocks: z.boolean() })),
  /** Files that stay as they are, since no snapshot holds them. */
  kept: z.array(z.object({ path: z.string(), why: z.string() })),
  /** What would happen in git, with the changes that are left out too. */
  git: z.array(RepositoryStep),
  /** What an undo does not take back: a commit, or what was done outside the granted folders. */
  warnings: z.array(z.string()),
})
export type ReversalPreview = z.infer<typeof ReversalPreview>

/** In bytes. Snapshots and logs together stay under the cap. */
export const Storage = z.object({ snapshots: z.int(), logs: z.int(), caches: z.int(), cap: z.int() })
export type Storage = z.infer<typeof Storage>
