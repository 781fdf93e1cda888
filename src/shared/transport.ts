import * as z from 'zod'
import { Frame } from './events.ts'

/** A failure is a value, because neither IPC nor a socket carries an exception whole. */
export const Reply = z.discriminatedUnion('ok', [
  z.object({ ok: z.literal(true), value: z.unknown().optional() }),
  z.object({ ok: z.literal(false), error: z.string(), field: z.string().optional() }),
])
export type Reply = z.infer<typeof Reply>

/** How the window reaches the engine: the preload's `window.warrant`, or a WebSocket. */
export interface Transport {
  call(method: string, params: unknown): Promise<Reply>
  /** Hears every frame of this client's subscriptions. Returns the function that stops listening. */
  subscribe(listener: (frame: Frame) => void): () => void
}

/** The page connects to this path with `?token=`, which it finds in its own address after `#token=`. */
export const SOCKET_PATH = '/socket'

/** The server closes with this code when the token is missing or wrong, so that the page can say so. */
export const SOCKET_UNAUTHORIZED = 4401

export const SocketRequest = z.object({ id: z.int(), method: z.unknown(), params: z.unknown().optional() })
export type SocketRequest = z.infer<typeof SocketRequest>

export const SocketMessage = z.union([z.object({ id: z.int().nullable(), reply: Reply }), z.object({ frame: Frame })])
export type SocketMessage = z.infer<typeof SocketMessage>
