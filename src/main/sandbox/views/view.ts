import type { FileMode } from '../../../shared/review.ts'
import type { RunningSandbox, Exposure } from '../backend.ts'

export interface ViewFile {
  /** Relative to the project, with forward slashes. */
  path: string
  /** Null for a file that is absent. A link's bytes are its target. */
  content: { bytes: Buffer; mode: FileMode } | null
}

export interface ViewOrder {
  project: string
  files: ViewFile[]
  /** Even where there are overlays. */
  copy: boolean
  signal: AbortSignal
}

/** A project's present files with some replaced or removed. Nothing that a command writes there reaches the project. */
export interface View extends Pick<RunningSandbox, 'wrap'> {
  /** Where commands see the project: at its own path, except for a copy on macOS. */
  readonly root: string
  /** Holds what commands wrote under `root`, beside the files that were put in place. Its links can lead anywhere. */
  readonly written: string
  readonly kind: 'overlay' | 'copy'
  /** The real project, and the private folders that stand in for it and for its tools' cache. */
  readonly standIns: { project: string; root: Exposure; cache: Exposure }
  /** The folder of its overlays on the user's caches. */
  readonly layer: string | null
  /** Whether a command read a file that was put in place. Null if the disk does not tell, or the file was rewritten. */
  wasRead: (path: string) => boolean | null
  /** Whether a command wrote or removed a file that was put in place, or made one that was absent. */
  wasRewritten: (path: string) => boolean
  /** Ends the view's commands, and removes all that they wrote. */
  dispose(): Promise<void>
}
