import { create } from 'zustand'
import { FieldRefusal, Refusal } from '../../shared/errors.ts'
import { type Method, methods, type Params, type Result } from '../../shared/methods.ts'
import type { Transport } from '../../shared/transport.ts'
import { type ConnectionStatus, socketTransport } from './socket.ts'
import { Subscriptions } from './subscriptions.ts'
import { takeToken } from './token.ts'
import { betweenKeys, catchUp } from './typing.ts'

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

const transport = window.warrant ?? socketTransport(takeToken(), setStatus)
export const subscriptions = new Subscriptions({
  call: (method, params) => transport.call(method, params),
  subscribe: (listener) => transport.subscribe((frame) => betweenKeys(() => listener(frame))),
})
if (window.warrant) setStatus('open')

const schemas: { [Name in Method]: { result: { parse(value: unknown): Result<Name> } } } = methods

/** For a call at each keystroke, whose reply must not let held news through. */
export const callQuietly = <Name extends Method>(method: Name, params: Params<Name>) => transport.call(method, params)

export async function call<Name extends Method>(method: Name, params: Params<Name>): Promise<Result<Name>> {
  const reply = await transport.call(method, params)
  // The caller may count on the events that came before the reply.
  catchUp()
  if (!reply.ok) throw reply.field ? new FieldRefusal(reply.field, reply.error) : new Refusal(reply.error)
  return schemas[method].result.parse(reply.value)
}
