// What a step costs in time and disk beside 2 GB of ignored data and a 200 MB database that changes at every step.
// Usage: npm run bench:bulk [-- STEPS]
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { App } from '../e2e/fixture/app.ts'
import { commitAll } from '../e2e/fixture/changes.ts'
import { connect } from './load/client.js'
import { Probed } from './load/engine.js'
import { figure, median } from './load/figures.js'

const STEPS = Number(process.argv[2] ?? 50)
const TURNS = 4
const MB = 2 ** 20

/** Eight files of 200 MB, and 4,500 of 100 KB. Returns what changes the database. */
function addBulk(folder) {
  fs.mkdirSync(join(folder, 'data/samples'), { recursive: true })
  for (let n = 0; n < 8; n++) fs.writeFileSync(join(folder, `data/set-${n}`), randomBytes(200 * MB))
  for (let n = 0; n < 4500; n++) fs.writeFileSync(join(folder, `data/samples/${n}`), randomBytes(100 * 1024))
  const database = new Database(join(folder, 'dev.sqlite'))
  database.exec(`PRAGMA synchronous = OFF; CREATE TABLE rows (data);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 50000) INSERT INTO rows SELECT randomblob(4000) FROM n`)
  const update = database.prepare('UPDATE rows SET data = randomblob(4000) WHERE rowid = 1 + abs(random()) % 50000')
  return () => update.run()
}

let [change, costs, answeredAt] = [() => {}, [], null]
function answer(reply) {
  if (answeredAt) costs.push(performance.now() - answeredAt)
  if (costs.length === STEPS) return reply.say('Done.')
  change()
  reply.exec(`echo ${performance.now()} > changed.txt`, { yield_time_ms: 60_000 })
  answeredAt = performance.now()
}

const engine = new Probed()
const app = new App(engine)
const stored = () => Number.parseInt(execFileSync('du', ['-sk', app.env.WARRANT_HOME], { encoding: 'utf8' })) / 1024
try {
  app.configure((await app.model(answer)).url)
  await engine.serve(app.env)
  const client = await connect(engine.address)
  for (const name of ['plain', 'bulky']) {
    const folder = app.folder(name, { '.gitignore': 'data\n*.sqlite*\n' })
    commitAll(app, folder)
    if (name === 'bulky') change = addBulk(folder)
    const { id: threadId } = await client.openFolder(folder)
    const view = await client.watchThread(threadId)
    for (let turn = 0; turn < TURNS; turn++) {
      ;[costs, answeredAt] = [[], null]
      await client.call('turn/start', { threadId, text: 'Go on.' })
      await client.until(() => view.state.turns[turn]?.endedAt || view.state.items.some(isQuestion))
      assert.deepEqual(view.state.turns[turn].receipt?.changed, ['changed.txt'], 'The turn asked, or claimed too much.')
      console.log(`A ${name} project, turn ${turn + 1} of ${STEPS} writing steps`)
      figure('the first step', costs[0], 'ms')
      figure('a later step, median', median(costs.slice(1)), 'ms')
      figure('a later step, at worst', Math.max(...costs.slice(1)), 'ms')
      figure('WARRANT_HOME', stored(), 'MB')
    }
  }
  client.close()
} finally {
  await app.dispose()
}

function isQuestion({ body }) {
  return body.type === 'approval'
}
