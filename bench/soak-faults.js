// What the soak's model does, and what its users do to it. Each choice follows from the seed and the turn's name.
import { times } from './load/figures.js'
import { stream } from './load/stream.js'

export const IDLE_TIMEOUT_MS = 4000

const talk = (reply, words = 30) =>
  stream(
    reply,
    times(words, () => 'word '),
  )
const run = (command, more) => async (reply) => {
  await talk(reply)
  reply.exec(command, { yield_time_ms: 60_000, ...more })
}

/** By name, how often a response is of this kind, and the response. */
export const responses = {
  'plain commands': [30, run('date >> log.txt; echo kept > "$TMPDIR/scratch"; git status --short')],
  'long outputs': [4, run('seq 200000')],
  patches: [8, (reply) => reply.patch(`*** Add File: notes/${crypto.randomUUID()}.txt\n+A note.`)],
  'terminal commands': [4, run('tty; ls', { tty: true })],
  'commands that time out': [4, run('sleep 600 & sleep 600', { timeout_ms: 300 })],
  'commands that kill themselves': [4, run('sleep 600 & kill -9 0')],
  'commands left running': [4, run('while sleep 1; do echo tick; done', { yield_time_ms: 250 })],
  'processes left in the background': [4, run('setsid nohup sleep 600 > /dev/null 2>&1 &')],
  'streams cut in a message': [4, (reply) => (reply.hold('Half a'), reply.cut())],
  'streams cut after a call': [4, (reply) => (reply.exec('sleep 0.2'), reply.cut())],
  'streams that stall': [2, (reply) => (reply.hold('Let me'), reply.closed)],
  'errors 500': [4, (reply) => reply.httpError(500, { message: 'The server had an error.' })],
  'errors 429': [0.3, (reply) => reply.httpError(429, { message: 'Slow down.' }, { 'retry-after': '1' })],
  answers: [16, (reply) => talk(reply, 60)],
}

/** Returns the name of one of a table's rows, by their weights. */
export function pick(table, random) {
  const rows = Object.entries(table)
  let left = random() * rows.reduce((sum, [, [weight]]) => sum + weight, 0)
  return rows.find(([, [weight]]) => (left -= weight) < 0)[0]
}
