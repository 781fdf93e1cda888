import * as z from 'zod'
import { Checkout } from '../../git/checkouts.ts'
import { Listing } from './backup.ts'

/** A repository at one moment. Its backup holds the files. */
const State = z.object({ gitFolder: z.string(), identity: z.string().nullable(), listing: Listing })
export type State = z.infer<typeof State>

/** `likely` is a command during which the user may have worked too, and `unknown` a time when none was watched. */
export const Evidence = z.enum(['sure', 'likely', 'unknown'])
export type Evidence = z.infer<typeof Evidence>

/** A part of the turn in which the repository changed. What changed between two of them is the user's. */
const Span = z.object({ from: State, to: State, evidence: Evidence })
export type Span = z.infer<typeof Span>

/** What a turn has seen of one repository. */
export const Recorded = z.object({
  /** Where its git folder was at first. */
  origin: z.string(),
  checkouts: z.array(Checkout),
  latest: State.nullable(),
  spans: z.array(Span),
})
export type Recorded = z.infer<typeof Recorded>

/** The paths that either has and the other has not, or has otherwise. */
export function differing(a: State, b: State): string[] {
  const stamps = new Map(a.listing.map(([path, stamp]) => [path, stamp]))
  const changed = b.listing.flatMap(([path, stamp]) => {
    const same = stamps.get(path) === stamp
    stamps.delete(path)
    return same ? [] : path
  })
  return [...changed, ...stamps.keys()]
}

export const holds = ({ listing }: State, path: string): boolean => listing.some(([listed]) => listed === path)
