import { EventEmitter } from 'node:events'
import type { ThreadId } from '../../shared/ids.ts'
import type { McpServer } from '../../shared/mcp.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Permissions } from '../access/permissions.ts'
import type { Environment, Home } from '../config/home.ts'
import type { Keys } from '../config/keys.ts'
import type { Store } from '../store/store.ts'
import type { Tool } from '../tools/tool.ts'

export interface McpOptions {
  home: Home
  store: Store
  permissions: Permissions
  environment: Environment
  keys: Keys
  attended: boolean
}

export class McpServers extends EventEmitter<{ changed: [] }> {
  constructor(_options: McpOptions) {
    super()
  }

  listing(): McpServer[] {
    return []
  }

  /** As a turn begins. The returned function is asked before each request. Throws when a required server fails. */
  async toolsFor(_thread: Thread, _signal: AbortSignal, _warn: (text: string) => void): Promise<() => Tool[]> {
    return () => []
  }

  /** The thread was stopped, archived or lost its grant. */
  async release(_threadId: ThreadId): Promise<void> {}

  async close(): Promise<void> {}
}
