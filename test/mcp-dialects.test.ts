import { once } from 'node:events'
import { createServer } from 'node:http'
import { toNodeHandler } from '@modelcontextprotocol/node'
import { McpServer as OldServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js'
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server'
import { expect, onTestFinished, test } from 'vitest'
import { calling, node, openWith, surely } from './mcp.test.fixture.ts'

function saying(Server, text) {
  const server = new Server({ name: 'a', version: '1' })
  server.registerTool('say', {}, () => ({ content: [{ type: 'text', text }] }))
  return server
}

const PROGRAM = `
const { McpServer } = await import('${import.meta.resolve('@modelcontextprotocol/server')}')
const { serveStdio } = await import('${import.meta.resolve('@modelcontextprotocol/server/stdio')}')
serveStdio(() => (${String(saying)})(McpServer, 'program'), { legacy: 'reject' })`

test('servers that speak only the protocol of 2026, or only SSE, are called like any other', async () => {
  const modern = toNodeHandler(createMcpHandler(() => saying(McpServer, 'address'), { legacy: 'reject' }))
  let stream
  const http = createServer((request, response) => {
    if (request.url === '/new') return modern(request, response)
    if (request.url !== '/sse') return stream.handlePostMessage(request, response)
    if (request.method !== 'GET') return response.writeHead(405).end()
    return saying(OldServer, 'stream').connect((stream = new SSEServerTransport('/messages', response)))
  })
  await once(http.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => http.close().closeAllConnections())
  const at = (path) => ({ url: `http://127.0.0.1:${http.address().port}${path}`, ...surely })
  const { turn } = await openWith(() => ({
    a: node('--input-type=module', '-e', PROGRAM),
    b: at('/new'),
    c: at('/sse'),
  }))
  const { outputs } = await turn(['a', 'b', 'c'].map((name) => calling(`mcp__${name}__say`)))
  expect(outputs).toEqual(['program', 'address', 'stream'])
})
