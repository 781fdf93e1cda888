// Loaded into the engine with --import. It does nothing until it is asked, so that it costs an idle engine nothing.
import { createHook } from 'node:async_hooks'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import { writeHeapSnapshot } from 'node:v8'

const RESOLUTION_MS = 5
const delays = monitorEventLoopDelay({ resolution: RESOLUTION_MS })
let timers = 0
let cpu = process.cpuUsage()
const timerCounter = createHook({ init: (_id, type) => void (timers += Number(type === 'Timeout')) })

const answers = {
  watchLoop() {
    delays.reset()
    delays.enable()
  },
  loopDelay() {
    delays.disable()
    const late = (nanoseconds) => Math.max(0, nanoseconds / 1e6 - RESOLUTION_MS)
    return { p99: late(delays.percentile(99)), max: late(delays.max) }
  },
  watchIdle() {
    timers = 0
    cpu = process.cpuUsage()
    timerCounter.enable()
  },
  idle() {
    timerCounter.disable()
    const { user, system } = process.cpuUsage(cpu)
    return { timers, cpuMs: (user + system) / 1000 }
  },
  saveHeap: () => writeHeapSnapshot(`${process.env.PROFILE}/at-rest.heapsnapshot`),
  async memory() {
    // Buffers are freed a moment after the collection that finds them.
    globalThis.gc()
    await sleep(20)
    globalThis.gc()
    const { heapUsed, external, rss } = process.memoryUsage()
    return { kept: heapUsed + external, rss }
  },
}

process.on('message', async ({ id, question }) => process.send({ id, answer: await answers[question]() }))
process.channel?.unref()
