const RECENT_MS = 7 * 24 * 3_600_000
/** Of each project, so many of the latest undos stay while they are recent, whatever they weigh. */
const UNDOS_KEPT = 5
/** Shares of the cap: how far below it to aim, so that not every turn pays for a drop, and the least that is worth one. */
const HEADROOM = 1 / 10
const WORTH = 1 / 50

interface Kept {
  at: number
  /** There is something to undo. */
  undoes: boolean
}

interface Log {
  at: number
  bytes: number
}

/** What could be dropped, oldest first. */
export interface Droppable<K, L> {
  owners: K[]
  logs: L[]
}

export interface Usage<K, L> {
  cap: number
  bytes: number
  now: number
  projects: (Droppable<K, L> & { bytes: number })[]
  /** Snapshots share their files, so this is no sum. */
  freedBy(owners: K[]): Promise<number>
}

export const bytesOf = (files: { bytes: number }[]): number => files.reduce((sum, { bytes }) => sum + bytes, 0)

/** The least number in `low…high` that is enough, given that `high` is. */
async function least(low: number, high: number, isEnough: (n: number) => Promise<boolean>): Promise<number> {
  if (low >= high) return high
  const middle = Math.floor((low + high) / 2)
  return (await isEnough(middle)) ? least(low, middle, isEnough) : least(middle + 1, high, isEnough)
}

/** The oldest run that frees `need`, or else nearly all that can be freed, without those at its ends that add nothing. */
async function runOf<T>(all: T[], frees: (some: T[]) => Promise<number>, need: number, worth: number): Promise<T[]> {
  const most = need > 0 && all.length > 0 ? await frees(all) : 0
  if (most < worth) return []
  const goal = Math.max(worth, Math.min(need, most - worth / 2))
  const end = await least(1, all.length, async (n) => (await frees(all.slice(0, n))) >= goal)
  const length = await least(1, end, async (n) => (await frees(all.slice(end - n, end))) >= goal)
  return all.slice(end - length, end)
}

/** What each project may take, once the smaller ones have all that they need. */
function fairShare(room: number, sizes: number[]): number {
  const small = sizes.filter((size) => size <= room / sizes.length)
  if (small.length === 0 || small.length === sizes.length) return room / sizes.length
  const left = small.reduce((rest, size) => rest - size, room)
  const large = sizes.filter((size) => size > room / sizes.length)
  return fairShare(left, large)
}

/** Above the cap, what is old goes first, whoever holds it. Then only projects above their share pay, the largest first. */
export async function overCap<K extends Kept, L extends Log>(usage: Usage<K, L>): Promise<Droppable<K, L>> {
  const { cap, projects, now } = usage
  const doomed: Droppable<K, L> = { owners: [], logs: [] }
  if (usage.bytes <= cap) return doomed
  const room = cap * (1 - HEADROOM)
  const isRecent = ({ at }: { at: number }): boolean => now - at < RECENT_MS
  const oldestFirst = (a: { at: number }, b: { at: number }): number => a.at - b.at

  /** Logs before undos. Returns the bytes that it frees. */
  async function take({ owners, logs }: Droppable<K, L>, need: number): Promise<number> {
    const before = await usage.freedBy(doomed.owners)
    const frees = async (some: K[]): Promise<number> => (await usage.freedBy([...doomed.owners, ...some])) - before
    const someLogs = await runOf(logs, async (some) => bytesOf(some), need, cap * WORTH)
    const someOwners = await runOf(owners, frees, need - bytesOf(someLogs), cap * WORTH)
    const freed = bytesOf(someLogs) + (someOwners.length > 0 ? await frees(someOwners) : 0)
    doomed.logs = doomed.logs.concat(someLogs)
    doomed.owners = doomed.owners.concat(someOwners)
    return freed
  }

  const old = {
    owners: projects.flatMap(({ owners }) => owners.filter((each) => !isRecent(each))).toSorted(oldestFirst),
    logs: projects.flatMap(({ logs }) => logs.filter((each) => !isRecent(each))).toSorted(oldestFirst),
  }
  await take(old, usage.bytes - room)

  const gone = new Set<K | L>([...doomed.owners, ...doomed.logs])
  const left: Usage<K, L>['projects'] = []
  for (const { bytes, owners, logs } of projects) {
    const taken = owners.filter((each) => gone.has(each))
    const freed = (taken.length > 0 ? await usage.freedBy(taken) : 0) + bytesOf(logs.filter((each) => gone.has(each)))
    const latest = new Set(owners.filter((each) => each.undoes && isRecent(each)).slice(-UNDOS_KEPT))
    left.push({
      bytes: bytes - freed,
      owners: owners.filter((each) => !gone.has(each) && !latest.has(each)),
      logs: logs.filter((each) => !gone.has(each)),
    })
  }
  for (const project of left.toSorted((a, b) => b.bytes - a.bytes)) {
    if (bytesOf(left) <= cap) break
    const sizes = left.map(({ bytes }) => bytes)
    const need = Math.min(bytesOf(left) - room, project.bytes - fairShare(room, sizes))
    const freed = await take(project, need)
    // A project that cannot pay is left out of the sum, so that no other pays in its stead.
    project.bytes = freed > need - cap * WORTH ? project.bytes - freed : 0
  }
  return doomed
}
