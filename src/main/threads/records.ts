import type { Store } from '../store/store.ts'
import type { Feed } from './feed.ts'
import type { Timeline } from './timeline.ts'

/** Where threads are written, and how subscribers hear of it. */
export interface Records {
  store: Store
  feed: Feed
  timeline: Timeline
}
