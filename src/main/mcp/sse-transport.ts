import { SSEClientTransport, SseError } from '@modelcontextprotocol/client'
import { optionsFor } from './http-transport.ts'
import type { Starting } from './launch.ts'

/** The transport before streamable HTTP: every answer comes on one stream, and the session ends with it. */
export class SseTransport extends SSEClientTransport {
  readonly hasToken: boolean

  constructor(starting: Starting) {
    const { url, hasToken, options } = optionsFor(starting)
    super(url, options)
    this.hasToken = hasToken
  }

  override async start(): Promise<void> {
    await super.start()
    const report = this.onerror
    // It would reconnect by itself, to a session that was never initialized.
    this.onerror = (error) => {
      report?.(error)
      if (error instanceof SseError) void this.close()
    }
  }
}
