// How soon a window has the answer and the verdict of a turn that changed a file. Usage: npm run bench:answer
import assert from 'node:assert/strict'
import { App } from '../e2e/fixture/app.ts'
import { commitAll } from '../e2e/fixture/changes.ts'
import { connect } from './load/client.js'
import { Probed } from './load/engine.js'
import { figure, median, times } from './load/figures.js'

const ROUNDS = 5
const ANSWER = 'It is done.'
const report = (count) => `TAP version 13\n${times(count, (n) => `ok ${n + 1} - case ${n}\n`).join('')}1..${count}\n`
const suite = (count, first = 'true') => ({ Makefile: `test:\n\t@${first}; cat all.tap\n`, 'all.tap': report(count) })
const PROJECTS = [
  { name: 'No checks', files: { 'README.md': 'Nothing to run.\n' }, verdict: 'unverified' },
  { name: 'A check of 3 s', files: suite(1, 'sleep 3'), verdict: 'verified' },
  { name: '10,000 tests', files: suite(10_000), verdict: 'verified' },
  { name: '100,000 tests', files: suite(100_000), verdict: 'verified' },
]

let answeredAt
function answer(reply, { prompt, outputs }) {
  if (outputs.length === 0) return reply.exec(`echo ${prompt} > changed.txt`)
  reply.say(ANSWER)
  answeredAt = performance.now()
}

async function turn(client, projectId, text, verdict) {
  const { id: threadId } = await client.call('thread/create', { projectId })
  const view = await client.watchThread(threadId)
  await client.call('turn/start', { threadId, text })
  await client.until(() => view.state.items.some(({ body }) => body.text === ANSWER))
  const shown = performance.now() - answeredAt
  await client.until(() => view.state.turns.at(-1).status === 'completed')
  assert.equal(view.state.turns.at(-1).receipt.verdict, verdict)
  return { shown, judged: performance.now() - answeredAt, bytes: JSON.stringify(view.state).length }
}

const engine = new Probed()
const app = new App(engine)
try {
  app.configure((await app.model(answer)).url)
  await engine.serve(app.env)
  const client = await connect(engine.address)
  for (const [index, { name, files, verdict }] of PROJECTS.entries()) {
    const folder = app.folder(`project-${index}`, files)
    commitAll(app, folder)
    const { projectId } = await client.openFolder(folder)
    const rounds = []
    for (let round = 0; round < ROUNDS; round++) rounds.push(await turn(client, projectId, `round-${round}`, verdict))
    const middle = (key) => median(rounds.map((taken) => taken[key]))
    console.log(`${name}: medians of ${ROUNDS}, from the model's last word`)
    figure('until the window has the answer', middle('shown'), 'ms')
    figure('until it has the verdict', middle('judged'), 'ms')
    figure('all that it holds of the thread', middle('bytes') / 1000, 'KB')
  }
  client.close()
} finally {
  await app.dispose()
}
