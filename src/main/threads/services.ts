import { TurnId } from '../../shared/ids.ts'
import type { Permissions } from '../access/permissions.ts'
import type { Cooldowns } from '../agent/cooldowns.ts'
import type { ChangeLists } from '../changes/diffs/lists.ts'
import type { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import type { Journals } from '../journal/journals.ts'
import type { McpServers } from '../mcp/servers.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { Secrets } from '../secrets/secrets.ts'
import type { Slots } from '../turns/slots.ts'
import type { Approvals } from './approvals.ts'
import type { Attachments } from './attachments.ts'
import type { Records } from './records.ts'
import type { Recovery } from './recovery.ts'

/** What all threads of one engine share. `api/engine.ts` wires it. */
export interface Services extends Records {
  permissions: Permissions
  secrets: Secrets
  approvals: Approvals
  recovery: Recovery
  sandbox: Sandbox
  trackers: ChangeTrackers
  journals: Journals
  lists: ChangeLists
  attachments: Attachments
  mcp: McpServers
  slots: Slots
  cooldowns: Cooldowns
  /** The receipts that are being computed for turns that have ended. */
  settling: Map<TurnId, Promise<unknown>>
  /** The variables that hold a model's key or an MCP server's token. */
  keyNames: () => string[]
}
