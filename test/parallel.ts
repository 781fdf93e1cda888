import { openProject } from './app.ts'

/** A project whose model answers by each thread's task, since parallel requests come in any order. */
export async function openParallel(options = {}) {
  const opened = await openProject(options)
  const { model, call, until, newThread, watchThread, app } = opened
  const scripts = new Map()
  function route(reply, request) {
    model.steps.push(route)
    const step = [...scripts].find(([task]) => request.prompt.startsWith(task))?.[1].shift()
    return typeof step === 'string'
      ? reply.exec(step, { yield_time_ms: 60_000 })
      : (step ?? (() => reply.say('Done.')))(reply, request)
  }
  model.steps.push(route)
  const script = (task, ...steps) => void scripts.set(task, steps)

  /** Runs a task in a new worktree thread. */
  async function inWorktree(text, steps, worktree = { kind: 'files' }) {
    script(text, ...steps)
    const thread = await newThread()
    await call('turn/start', { threadId: thread.id, text, worktree })
    await thread.ended()
    return thread
  }

  async function land(thread, method, message = 'Land it') {
    await call('landing/start', { threadId: thread.id, method, message })
    return thread.ended()
  }

  const threadTitled = async (title) =>
    watchThread((await until(() => app.state.threads.find((thread) => thread.title === title))).id)
  /** What the model was last told of the calls that it made for a task. */
  const outputsOf = (task) => model.requests.findLast(({ prompt }) => prompt.startsWith(task)).outputs

  return { ...opened, script, inWorktree, land, threadTitled, outputsOf }
}
