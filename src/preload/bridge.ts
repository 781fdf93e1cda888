import { contextBridge, ipcRenderer, type IpcRendererEvent } from 'electron'
import { channels } from '../shared/channels.ts'
import type { Frame } from '../shared/events.ts'
import type { Transport } from '../shared/transport.ts'

const bridge: Transport = {
  call: (method, params) => ipcRenderer.invoke(channels.call, method, params),
  subscribe(listener) {
    const forward = (_event: IpcRendererEvent, frame: Frame): void => listener(frame)
    ipcRenderer.on(channels.frame, forward)
    return () => void ipcRenderer.off(channels.frame, forward)
  },
}

contextBridge.exposeInMainWorld('warrant', bridge)
