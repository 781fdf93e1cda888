import path from 'node:path'
import { withEngine } from './client.ts'
import { startServer } from './server.ts'
import { quitSignal } from './signals.ts'

export function serve(port: number): Promise<number> {
  const quit = quitSignal()
  return withEngine(true, {}, async (engine) => {
    const server = await startServer(engine, path.join(import.meta.dirname, '../renderer'), port)
    console.log(`Open Warrant in your browser: ${server.url}`)
    console.error('Whoever has this address can act as you. Press Ctrl-C to quit.')
    await quit
    server.close()
    return 0
  })
}
