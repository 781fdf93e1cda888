import type { IpcMain, WebContents } from 'electron'
import { channels } from '../../shared/channels.ts'
import type { Reply } from '../../shared/transport.ts'
import { connectClient } from '../api/client.ts'
import type { Engine } from '../api/engine.ts'

/** Lets one window's own page, and no other sender, call the engine. */
export function serveBridge(ipc: IpcMain, contents: WebContents, pageUrl: string, engine: Engine): void {
  const connect = () =>
    connectClient(engine, (frame) => {
      if (!contents.isDestroyed()) contents.send(channels.frame, frame)
    })
  let client = connect()
  // A reloaded page has forgotten its subscriptions.
  contents.on('did-navigate', () => {
    client.close()
    client = connect()
  })
  contents.once('destroyed', () => client.close())

  ipc.handle(channels.call, ({ sender, senderFrame }, method: unknown, params: unknown): Reply | Promise<Reply> => {
    const ours = sender === contents && senderFrame === contents.mainFrame && senderFrame.url.split('#')[0] === pageUrl
    return ours ? client.call(method, params) : { ok: false, error: "Only Warrant's own window may call the engine." }
  })
}
