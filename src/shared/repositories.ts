import * as z from 'zod'

const change = z.object({
  /** Unique among all turns, and the same in the receipt and in every preview. */
  id: z.string(),
  /** The repository's folder: relative to the thread's when inside it, and so empty for its own. */
  repository: z.string(),
  /** False where it may as well be the user's doing. */
  certain: z.boolean(),
  /** The blob that holds what an undo needs, among the snapshots of the thread's folder. */
  kept: z.string(),
})

/** A ref's full name, or null when HEAD is detached, and the commit, or null before the first. */
export const Head = z.object({ ref: z.string().nullable(), commit: z.string().nullable() })
export type Head = z.infer<typeof Head>

/** The first few, and how many there are. */
const Sample = z.object({ first: z.array(z.string()), count: z.int() })
export type Sample = z.infer<typeof Sample>

/** What became of git's own state in a turn. */
export const RepositoryChange = z.discriminatedUnion('kind', [
  change.extend({ kind: z.literal('committed'), subjects: Sample }),
  change.extend({ kind: z.literal('ref-created'), ref: z.string() }),
  change.extend({ kind: z.literal('ref-advanced'), ref: z.string(), gained: z.int() }),
  change.extend({ kind: z.literal('ref-deleted'), ref: z.string(), before: z.string() }),
  /** A branch that lost commits, or any other ref that moved. Commits are counted for branches only. */
  change.extend({
    kind: z.literal('ref-rewritten'),
    ref: z.string(),
    before: z.string(),
    after: z.string(),
    lost: z.int(),
    gained: z.int(),
  }),
  /** `entry` is the checkout's place in the git folder: empty, or `worktrees/NAME`. */
  change.extend({ kind: z.literal('switched'), entry: z.string(), before: Head, after: Head }),
  change.extend({ kind: z.literal('stashed'), message: z.string() }),
  /** `position` counts from the oldest entry. */
  change.extend({
    kind: z.literal('stash-dropped'),
    commit: z.string(),
    message: z.string(),
    time: z.int(),
    position: z.int(),
  }),
  change.extend({ kind: z.literal('index'), entry: z.string(), staged: Sample, unstaged: Sample }),
  change.extend({ kind: z.literal('repository-moved'), to: z.string() }),
  change.extend({ kind: z.literal('repository-lost'), how: z.enum(['deleted', 'replaced', 'damaged']), files: Sample }),
])
export type RepositoryChange = z.infer<typeof RepositoryChange>
export type ChangeOf<Kind extends RepositoryChange['kind']> = Extract<RepositoryChange, { kind: Kind }>

/** What an undo or a redo does about one change. */
export const RepositoryStep = z.object({
  change: RepositoryChange,
  outcome: z.discriminatedUnion('kind', [
    /** `aside` is the ref that keeps the commits which this takes off a branch. */
    z.object({ kind: z.literal('reversed'), aside: z.string().nullable() }),
    /** Its place is in use, so what was lost comes back under this ref. */
    z.object({ kind: z.literal('aside'), ref: z.string() }),
    z.object({ kind: z.literal('left'), why: z.string() }),
  ]),
})
export type RepositoryStep = z.infer<typeof RepositoryStep>
export type Outcome = RepositoryStep['outcome']

const DESCRIBED_ONLY: RepositoryChange['kind'][] = ['committed', 'ref-created', 'ref-advanced', 'stashed']

/** Whether an undo has anything to do about it. */
export const isReversible = ({ kind }: RepositoryChange): boolean => !DESCRIBED_ONLY.includes(kind)

const shortName = (ref: string): string => ref.replace(/^refs\/(heads|tags)\//, '')
const commits = (count: number): string => `${count} commit${count === 1 ? '' : 's'}`
const listed = ({ first, count }: Sample, separator = ', '): string =>
  `${first.join(separator)}${count > first.length ? ` and ${count - first.length} more` : ''}`

function named(ref: string): string {
  const [, space, ...name] = ref.split('/')
  const noun = space === 'heads' ? 'branch' : space === 'tags' ? 'tag' : space === 'notes' ? 'notes' : null
  return noun ? `the ${noun} ${name.join('/')}` : ref
}

const placeOf = ({ ref, commit }: Head): string => (ref ? named(ref) : `the commit ${commit?.slice(0, 10)}`)

function wordsWithin(change: Exclude<RepositoryChange, { kind: `repository-${string}` }>): string {
  switch (change.kind) {
    case 'committed':
      return `Committed: ${listed(change.subjects, '; ')}`
    case 'ref-created':
      return `Created ${named(change.ref)}`
    case 'ref-advanced':
      return `Moved ${shortName(change.ref)} forward by ${commits(change.gained)}`
    case 'ref-deleted':
      return `Deleted ${named(change.ref)}`
    case 'ref-rewritten':
      if (change.lost === 0) return `Changed ${named(change.ref)}`
      if (change.gained === 0) return `Moved ${shortName(change.ref)} back by ${commits(change.lost)}`
      return `Replaced ${commits(change.lost)} of ${shortName(change.ref)} with ${change.gained === 1 ? 'another' : `${change.gained} others`}`
    case 'switched':
      return `Switched to ${placeOf(change.after)}`
    case 'stashed':
      return `Stashed “${change.message}”`
    case 'stash-dropped':
      return `Dropped the stash “${change.message}”`
    case 'index': {
      const { staged, unstaged } = change
      if (unstaged.count === 0) return `Staged ${listed(staged)}`
      const also = staged.count > 0 ? `, and staged ${listed(staged)}` : ''
      return `Removed the staged version of ${listed(unstaged)}${also}`
    }
  }
}

export function describeChange(change: RepositoryChange): string {
  const repository = `the git repository${change.repository && ` ${change.repository}`}`
  if (change.kind === 'repository-moved') return `Moved ${repository} to ${change.to}`
  if (change.kind === 'repository-lost') {
    if (change.how === 'damaged') return `Deleted or overwrote files of ${repository}: ${listed(change.files)}`
    return `${change.how === 'deleted' ? 'Deleted' : 'Replaced'} ${repository}`
  }
  // Git puts the branch before a message that the user gave.
  const plain = 'message' in change ? { ...change, message: change.message.replace(/^On [^:]+: /, '') } : change
  return `${wordsWithin(plain)}${change.repository && ` (in ${change.repository})`}`
}

/** A sentence that is true both before and after the step is taken. */
export function describeOutcome({ change, outcome }: RepositoryStep, direction: 'undo' | 'redo'): string {
  if (outcome.kind === 'left') return `Left as it is. ${outcome.why}`.trimEnd()
  if (outcome.kind === 'aside') return `What was lost comes back as ${named(outcome.ref)}, and nothing else moves.`
  if (direction === 'redo') return 'Done again.'
  const aside = outcome.aside ? ` The newer commits stay on ${named(outcome.aside)}.` : ''
  if (change.kind === 'switched') return `Goes back to ${placeOf(change.before)}.${aside}`
  const returns = ['ref-deleted', 'stash-dropped', 'repository-lost'].includes(change.kind)
  return `${returns ? 'Comes back' : 'Goes back to how it was'}.${aside}`
}

/** For a receipt or a notice, which a thousand deleted tags must not flood. */
export function describeChanges(changes: RepositoryChange[], most = 12): string[] {
  const first = changes.length > most ? changes.toSorted((a, b) => +isReversible(b) - +isReversible(a)) : changes
  const rest = changes.length > most ? [`And ${changes.length - most} more changes in git`] : []
  return [...first.slice(0, most).map(describeChange), ...rest]
}
