import type { ProjectId, ThreadId, TurnId } from '../../shared/ids.ts'
import type { ChangeTracker } from '../changes/tracking/change-tracker.ts'
import type { Commands } from '../sandbox/commands.ts'
import type { Store } from '../store/store.ts'
import type { Environment } from '../system/environment.ts'
import type { ToolContext } from '../tools/tool.ts'
import type { CheckRecords } from './records.ts'

type Shared = 'warrantHome' | 'signal' | 'gate' | 'commands' | 'changes' | 'show' | 'secrets'

/** What the checks of one turn run with. */
export interface CheckContext extends Pick<ToolContext, Shared> {
  store: Store
  projectId: ProjectId
  threadId: ThreadId
  turnId: TurnId
  /** The folder of the thread's files, and its snapshots. */
  root: string
  tracker: ChangeTracker
  records: CheckRecords
  environment: Environment
  /** For private views. They have a network of their own, or old tests could reach a server that runs the new code. */
  viewCommands: Commands
  /** The folders and hosts that the thread has been granted, by name. */
  granted: () => string[]
}
