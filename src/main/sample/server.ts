import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { json } from 'node:stream/consumers'
import { setTimeout } from 'node:timers/promises'
import * as z from 'zod'
import { ResponsesRequest } from './request.ts'
import { type OpenText, ResponseStream, wordsOf } from './response-stream.ts'
import { nextMove } from './script.ts'

/** Slow enough to follow, and a few seconds in all. */
const WORD_MS = 18
const CALL_MS = 120

async function speak(open: OpenText, text: string): Promise<void> {
  for (const word of wordsOf(text)) {
    open.write(word)
    await setTimeout(WORD_MS, undefined, { ref: false })
  }
  open.close()
}

function refuse(http: ServerResponse, status: number, message: string): void {
  http.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error: { message } }))
}

async function answer(incoming: IncomingMessage, http: ServerResponse): Promise<void> {
  if (incoming.method !== 'POST' || incoming.url !== '/v1/responses') {
    return refuse(http, 404, 'The scripted model serves only POST /v1/responses.')
  }
  const request = ResponsesRequest.safeParse(await json(incoming).catch(() => undefined))
  if (!request.success) return refuse(http, 400, z.prettifyError(request.error))

  const { think, say, call, patch } = nextMove(request.data.input)
  const stream = new ResponseStream(http, request.data.model)
  if (think) await speak(stream.reasoning(), think)
  if (say) await speak(stream.message(call || patch ? 'commentary' : 'final_answer'), say)
  await setTimeout(CALL_MS, undefined, { ref: false })
  if (call) stream.call(call.name, call.args)
  if (patch) stream.callWithText('apply_patch', patch, request.data.tools)
  stream.finish('completed')
}

/** Serves the sample's script as a Responses API on loopback, so that the engine needs no path of its own for it. */
export async function startSampleModel(): Promise<{ baseUrl: string; close(): void }> {
  const server = createServer((incoming, http) => void answer(incoming, http))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = z.object({ port: z.int() }).parse(server.address())
  return { baseUrl: `http://127.0.0.1:${port}/v1`, close: () => server.close().closeAllConnections() }
}
