// What Warrant costs beside Codex CLI and pi, with a model that answers at once. Run with `npm run bench`, on Linux.
// A step lasts from the model's answer, which calls for one command, until the whole next request has arrived.
import { spawnSync } from 'node:child_process'
import { availableParallelism, cpus, homedir } from 'node:os'
import path from 'node:path'
import { Argument, InvalidArgumentError, program } from 'commander'
import { agents, installPeers, PINNED } from './peers/agents.js'
import { measure } from './peers/measure.js'

const FIGURES = {
  step: 'A step, median (ms)',
  growth: 'Growth from the first tenth to the last (ms)',
  start: 'Start to first request (ms)',
  request: 'First request (KB)',
  memory: 'Memory at the end, with child processes (MB)',
  whole: 'All steps, with the time that the model takes (s)',
}

/** `most` is a multiple of the peer's figure, or without a peer the figure itself. */
const TARGETS = [
  { figure: 'step', most: 1, peer: 'pi' },
  { figure: 'step', most: 0.25, peer: 'codex' },
  { figure: 'step', most: 0.5, peer: 'pi', aim: true },
  { figure: 'growth', most: 10 },
  { figure: 'start', most: 0.5, peer: 'pi' },
  { figure: 'request', most: 0.3, peer: 'codex' },
  { figure: 'memory', most: 0.6, peer: 'pi' },
]

const rounded = (value) => Number(value.toFixed(1))

function printFigures(results) {
  const rowOf = (figure) =>
    Object.fromEntries(Object.entries(results).map(([name, figures]) => [name, rounded(figures[figure])]))
  console.table(Object.fromEntries(Object.entries(FIGURES).map(([figure, label]) => [label, rowOf(figure)])))
}

function printTargets(results) {
  for (const { figure, most, peer, aim } of TARGETS) {
    if (!results.warrant || (peer && !results[peer])) continue
    const value = results.warrant[figure]
    const limit = peer ? most * results[peer][figure] : most
    const why = peer ? ` (${most} times ${peer}'s)` : ''
    const against = `${aim ? 'aim' : 'target'} at most ${rounded(limit)}${why}`
    console.log(`${value <= limit ? 'met   ' : 'MISSED'}  ${FIGURES[figure]}: ${rounded(value)}, ${against}`)
  }
}

function count(text) {
  if (/^[1-9]\d*$/.test(text)) return Number(text)
  throw new InvalidArgumentError('It must be a whole number above 0.')
}

const cache = process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache')
program
  .name('npm run bench --')
  .addArgument(new Argument('[agents...]', 'whom to measure').choices(Object.keys(agents)).default(Object.keys(agents)))
  .option('--steps <n>', 'commands in the long turn', count, 1000)
  .option('--peers <folder>', 'where the peers are installed', path.join(cache, 'warrant/peers'))
  .parse()
const [names] = program.processedArgs
const { steps } = program.opts()
const peers = path.resolve(program.opts().peers)

if (process.platform !== 'linux') program.error('This benchmark needs Linux.')
if (process.env.WARRANT_BENCH_OFFLINE) {
  const results = {}
  for (const name of names) results[name] = await measure(name, steps, peers)
  const versions = Object.entries(PINNED).map((pin) => pin.join(' '))
  console.log(`${steps} steps on ${availableParallelism()} cores of ${cpus()[0]?.model}`)
  console.log([`Node ${process.versions.node}`, ...versions].join(', '))
  printFigures(results)
  printTargets(results)
} else {
  if (names.some((name) => name !== 'warrant')) installPeers(peers)
  // Again, on a network that has only loopback, so that no agent can reach another machine.
  const offline = ['--dev-bind', '/', '/', '--unshare-net', '--setenv', 'WARRANT_BENCH_OFFLINE', '1', '--']
  const { error, status } = spawnSync('bwrap', [...offline, ...process.argv], { stdio: 'inherit' })
  if (error) program.error(`This benchmark needs bubblewrap: ${error.message}`)
  process.exitCode = status ?? 1
}
