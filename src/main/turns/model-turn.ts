import type { SandboxStatus } from '../../shared/access.ts'
import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { addUsage } from '../../shared/models.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { Gate } from '../access/gate.ts'
import type { Permissions } from '../access/permissions.ts'
import type { Agent, Ending, Cooldowns } from '../agent/agent.ts'
import { runCompaction, runLoop } from '../agent/loop.ts'
import { readKnowledge } from '../agent/project-instructions.ts'
import {
  contextMessage,
  environmentMessage,
  instructionsFor,
  notesMessage,
  permissionsMessage,
} from '../agent/prompt.ts'
import type { Config } from '../config/config-file.ts'
import { latestFacts } from '../evidence/model-report.ts'
import { commandLineOf, planChecks, settingsOf, type Check } from '../evidence/plan.ts'
import type { McpServers } from '../mcp/servers.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { Secrets } from '../secrets/secrets.ts'
import type { Message } from '../store/history.ts'
import type { Store } from '../store/store.ts'
import type { Attachments } from '../threads/attachments.ts'
import type { Feed } from '../threads/feed.ts'
import type { Notes } from '../threads/notes.ts'
import type { ParentTurn } from '../threads/parallel/children.ts'
import type { Said, Queue } from '../threads/queue.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'
import { isOverspent } from '../threads/spending.ts'
import type { Timeline } from '../threads/timeline.ts'
import { titleFrom, UNTITLED } from '../threads/titles.ts'
import type { ModelInput } from '../threads/turn-input.ts'
import { refreshAndMend } from '../tools/placeholders.ts'
import type { Tool } from '../tools/tool.ts'
import { toolsFor } from '../tools/tools.ts'
import type { TurnConfiguration } from './configuration.ts'
import { Recorder } from './recorder.ts'
import type { Slot } from './slots.ts'

interface Needs {
  store: Store
  feed: Feed
  timeline: Timeline
  permissions: Permissions
  sandbox: Sandbox
  secrets: Secrets
  attachments: Attachments
  queue: Queue
  notes: Notes
  mcp: McpServers
  cooldowns: Cooldowns
  attended: boolean
}

/** What is read for the model before its turn is stored. */
export interface Briefing {
  input: ModelInput
  configuration: TurnConfiguration
  instructions: string
  sandbox: SandboxStatus
  /** The checks that the model is told of, and what they last found. */
  checks: Check[]
  facts: string | null
  knowledge: Awaited<ReturnType<typeof readKnowledge>>
}

/** The model's part of a turn that has been stored. */
export interface Conversation {
  briefing: Briefing
  recorder: Recorder
  /** The checks run even if the turn changes no file. */
  checksAnyway: boolean
}

/** What the rest of the turn gives the loop. */
interface Means extends Pick<Agent, 'context' | 'verify'> {
  slot: Slot
  /** Sets up the worktree, which a thread that plans has not done yet. */
  setUp: () => Promise<void>
}

const CONTINUE = 'The user asks you to go on from where the last turn ended.'
const CUT_OFF = 'The last turn was ended before it was done, and so were the commands that it started.'

/** How the thread changes as a turn begins. */
function beginning(
  thread: Thread,
  input: ModelInput,
  said: Said | null,
  { spending_limit: dollars }: Config,
): Partial<Thread> {
  const { state, spendingLimit, usage, title, parent } = thread
  if (input.kind === 'continue' && (state === 'new' || state === 'completed'))
    throw new Refusal('There is nothing to continue.')
  const allowsMore = input.kind === 'continue' && state === 'paused' && spendingLimit && isOverspent(thread)
  return {
    ...(said && { progress: null }),
    ...(said && title === UNTITLED && { title: titleFrom(said.text.trim() || (said.attachments[0]?.name ?? '')) }),
    ...(state === 'new' && !parent && { spendingLimit: spendingLimit ?? (dollars ? { dollars, from: 0 } : null) }),
    ...(allowsMore && { spendingLimit: { ...spendingLimit, from: usage.dollars } }),
  }
}

/** The model's part of a turn: what it is told, which tools it has, and its loop. */
export class ModelTurns {
  readonly #needs: Needs

  constructor(needs: Needs) {
    this.#needs = needs
  }

  async brief(thread: Thread, input: ModelInput, configuration: TurnConfiguration, gate: Gate): Promise<Briefing> {
    const { store, sandbox, secrets } = this.#needs
    const [{ warrantHome }, { config }, root] = [sandbox, configuration, store.threads.rootOf(thread)]
    const instructions = instructionsFor(config, warrantHome)
    const [status, facts, { checks }, knowledge] = await Promise.all([
      sandbox.status(),
      (input.kind === 'message' && input.facts) || latestFacts(store, warrantHome, thread),
      planChecks(settingsOf(store, thread), root),
      readKnowledge({ root, cwd: thread.cwd, warrantHome, config, admit: (file) => gate.read(file) }),
      secrets.of(thread.id).refresh(),
    ])
    return { input, configuration, instructions, sandbox: status, checks, facts, knowledge }
  }

  /** The permissions, instructions, notes and environment as they are now. */
  #standing(thread: Thread, { configuration, sandbox, checks, knowledge }: Briefing): Message[] {
    const { store, permissions, attended } = this.#needs
    return [
      permissionsMessage({
        mode: permissions.modeOf(thread),
        grants: permissions.grantsOf(thread),
        sandbox,
        attended,
        checks: checks.map((check) => ({ command: commandLineOf(check), required: check.required })),
        planning: thread.planning,
      }),
      contextMessage('developer', 'user_instructions', configuration.config.developer_instructions?.trim() ?? ''),
      contextMessage('user', 'project_instructions', knowledge.text),
      notesMessage(store.notes.of(thread)),
      environmentMessage(thread.cwd, new Date()),
    ]
  }

  /** Stores the turn's first messages. Call it in the transaction that stores the turn, with the thread as it was. */
  open(before: Thread, turn: Turn, briefing: Briefing): Conversation {
    const { store, feed, timeline, secrets, attachments, queue } = this.#needs
    const { input, configuration, facts, knowledge } = briefing
    const said = input.kind === 'message' ? input : input.kind === 'queued' ? queue.take(input.id) : null
    const changes = beginning(before, input, secrets.of(before.id).hideIn(said), configuration.config)
    const thread = feed.updateThread(before.id, changes)
    const recorder = new Recorder(
      { store, feed, timeline, secrets, attachments, queue },
      thread.id,
      turn,
      configuration.model,
    )
    if (input.kind === 'compact' && !recorder.compactable) throw new Refusal('There is nothing to compact yet.')

    recorder.sent.tell(this.#standing(thread, briefing))
    if (before.state === 'stopped' || before.state === 'interrupted') recorder.notice(CUT_OFF)
    recorder.passOnNotices()
    if (facts && input.kind !== 'compact') recorder.notice(`Warrant ran the checks. ${facts}`)
    if (said) recorder.say(said)
    if (input.kind === 'continue') recorder.notice(CONTINUE)
    for (const text of knowledge.problems) recorder.add({ type: 'notice', level: 'warning', text })

    // The turn that is continued may have ended before its checks.
    const decider = before.receipt && store.turns.find(before.receipt.turnId)
    const owesChecks = input.kind === 'continue' && Boolean(decider?.receipt?.proof) && decider?.status !== 'completed'
    return { briefing, recorder, checksAnyway: Boolean(configuration.checksAnyway) || owesChecks }
  }

  /** Warrant's own tools. Those of MCP servers come and go, and follow these. */
  #tools(runtime: ThreadRuntime, { briefing, recorder }: Conversation, { slot, setUp }: Means): Tool[] {
    const { feed, notes } = this.#needs
    const { web, children } = briefing.configuration
    const asParent: ParentTurn = {
      waitFor: (work) => slot.during(work),
      count: (usage) => recorder.updateTurn({ usage: addUsage(recorder.turn.usage, usage) }),
    }
    return toolsFor({
      configured: [...briefing.knowledge.tools, ...web.tools],
      keepNote: (note) => notes.add(runtime.thread, note),
      planning: {
        isOn: () => runtime.thread.planning,
        async approve(plan) {
          feed.updateThread(runtime.thread.id, { planning: false })
          recorder.amend(`I approve this plan:\n\n${plan}`)
          await setUp()
        },
      },
      children: children?.(asParent) ?? null,
    })
  }

  async run(runtime: ThreadRuntime, conversation: Conversation, means: Means): Promise<Ending> {
    const { mcp, cooldowns } = this.#needs
    const [{ briefing, recorder }, { context, verify }] = [conversation, means]
    const { model, web, outputSchema, maxSteps = limits.stepsPerTurn } = briefing.configuration
    const { instructions, input } = briefing
    const warn = (text: string): void => recorder.add({ type: 'notice', level: 'warning', text })
    const own = this.#tools(runtime, conversation, means)
    const served = input.kind === 'compact' ? () => [] : await mcp.toolsFor(runtime.thread, context.signal, warn)
    let offered = own
    const agent: Agent = {
      ...{ model, instructions, cooldowns, context, verify, maxSteps },
      cacheKey: runtime.thread.id,
      extras: { webSearch: web.hosted, outputSchema },
      transcript: recorder,
      tools: () => offered,
      situation: () => {
        offered = [...own, ...served()]
        const specs = offered.map(({ spec: { name, description, parameters } }) => ({ name, description, parameters }))
        return [{ kind: 'setup', instructions, tools: specs }, ...this.#standing(runtime.thread, briefing)]
      },
    }
    try {
      return await (input.kind === 'compact' ? runCompaction(agent) : runLoop(agent))
    } finally {
      // A command in the background may have written a placeholder since the last call.
      if (context.commands.started > 0) await refreshAndMend(context).catch(() => {})
      // Nobody stops or archives a child, so what it alone uses would run on.
      if (runtime.thread.parent) runtime.later(mcp.release(runtime.thread.id))
    }
  }
}
