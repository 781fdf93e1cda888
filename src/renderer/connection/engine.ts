import { create } from 'zustand'
import type { Transport } from '../../shared/transport.ts'
import { type ConnectionStatus, socketTransport } from './socket.ts'
import { Subscriptions } from './subscriptions.ts'
import { betweenKeys } from './typing.ts'

declare global {
  interface Window {
    warrant?: Transport
  }
}

export const useConnection = create<ConnectionStatus>(() => 'connecting')

function setStatus(status: ConnectionStatus): void {
  useConnection.setState(status, true)
  subscriptions.setOnline(status === 'open')
}

export const transport = window.warrant ?? socketTransport(setStatus)
export const subscriptions = new Subscriptions({
  call: (method, params) => transport.call(method, params),
  subscribe: (listener) => transport.subscribe((frame) => betweenKeys(() => listener(frame))),
})
if (window.warrant) setStatus('open')
