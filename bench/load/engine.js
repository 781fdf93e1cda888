import { fork } from 'node:child_process'
import { on, once } from 'node:events'
import { join } from 'node:path'
import { root } from '../../e2e/fixture/binaries.ts'
import { addressFrom, Served } from '../../e2e/fixture/launchers.ts'
import { profileFlags } from './profile.js'

/** The built `warrant serve` with the probe in it: a host for the fixture's `App`. */
export class Probed extends Served {
  #server
  #asked = 0

  get pid() {
    return this.#server.pid
  }

  async serve(env) {
    this.#server = fork(join(root, 'bin/warrant.js'), ['serve', '--port', '0'], {
      execArgv: ['--expose-gc', '--import', import.meta.resolve('./probe.js'), ...profileFlags],
      env: { ...env, PROFILE: process.env.PROFILE },
      cwd: env.HOME,
      silent: true,
    })
    this.#server.stderr.on('data', (text) => (this.log += text))
    this.address = await addressFrom(this.#server)
  }

  /** `question` is one of the probe's. */
  async ask(question) {
    const id = ++this.#asked
    this.#server.send({ id, question })
    for await (const [reply] of on(this.#server, 'message', { close: ['exit'] }))
      if (reply.id === id) return reply.answer
    throw new Error(`The engine has ended.\n${this.log}`)
  }

  /** What it printed besides its greeting. */
  get complaints() {
    return this.log.replace(/^Whoever has this address.*\n/gm, '')
  }

  async quit() {
    if (this.#server?.kill('SIGTERM')) await once(this.#server, 'exit')
    this.#server = undefined
  }
}
