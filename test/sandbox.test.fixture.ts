import { once } from 'node:events'
import { createServer } from 'node:http'
import { onTestFinished } from 'vitest'
import { openProject } from './app.ts'

export { onLinux } from './commands.ts'

function readResult(text) {
  const [head, ...output] = text.split('\nOutput:\n')
  return {
    code: Number(/^Process exited with code (\d+)/.exec(head)?.[1]),
    notice: /\nSandbox: (.*)/.exec(head)?.[1] ?? null,
    output: output.join('\nOutput:\n'),
  }
}

/** A project whose commands are run a turn at a time, with what the model is told taken apart. */
export async function openSandbox(options = {}) {
  const project = await openProject(options)
  const { turn, thread, call, until, files, projectId } = project

  const runAll = async (commands, on = thread) => (await turn(commands, { on })).outputs.map(readResult)
  const run = async (command, on = thread) => (await runAll([command], on))[0]

  /** Leaves a command running, once it has printed `ready`. */
  async function leaveRunning(command, on = thread) {
    await turn([(reply) => reply.exec(command, { yield_time_ms: 0 })], { on })
    const { id } = on.items('command_execution').at(-1)
    const item = () => on.items('command_execution').find((each) => each.id === id)
    await until(() => item().output.includes('ready'))
    return item
  }

  async function grant(folder, access) {
    const { id } = await call('folder/pick', { path: files.at(folder), create: false })
    await call('grant/add', { projectId, choiceId: id, useRepositoryRoot: false, access })
    return until(() => project.app.state.permissions.grants.find(({ path }) => path === files.at(folder)))
  }

  return { ...project, run, runAll, leaveRunning, grant }
}

/** An HTTP server of the host's. The sandbox keeps 127.0.0.1 for itself, and sends 127.0.0.2 through its proxy. */
export async function serve(answer, host = '127.0.0.2') {
  const requests = []
  const server = createServer((request, response) => {
    requests.push(request.url)
    answer(request, response)
  })
  await once(server.listen(0, host), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const { port } = server.address()
  return { server, port, requests, url: `http://${host}:${port}` }
}
