import { addUsage, type Usage } from '../../shared/models.ts'
import type { Config } from '../config/config-file.ts'
import type { Model } from '../models/model.ts'
import { addNote } from '../threads/notes.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'
import type { Services } from '../threads/services.ts'
import { askUser } from '../tools/ask-user.ts'
import { childTools, type Children } from '../tools/child-agents.ts'
import { proposePlan } from '../tools/propose-plan.ts'
import { remember } from '../tools/remember.ts'
import type { Tool } from '../tools/tool.ts'
import { tools as builtIn } from '../tools/tools.ts'
import type { Recorder } from './recorder.ts'
import type { Slot } from './slots.ts'

/** What a turn lends to the children that it starts. `count` adds what they used to the turn's own. */
export interface ParentTurn {
  slot: Slot
  count(usage: Usage): void
}

/** The model of a turn, and what it has to work with. */
export interface TurnConfiguration {
  model: Model
  config: Config
  web: { tools: Tool[]; hosted: boolean }
  /** Null at the depth where a thread can have no more. */
  children: ((parentTurn: ParentTurn) => Children) | null
  maxSteps?: number | undefined
  /** The checks run even if the turn changes no file, as under `--check`. */
  checksAnyway?: boolean | undefined
  outputSchema?: Record<string, unknown> | undefined
}

interface TurnParts {
  recorder: Recorder
  slot: Slot
  /** Sets up the worktree, which a thread that plans has not done yet. */
  setUp: () => Promise<void>
  /** The tools that the project's skills and instructions bring. */
  knowledge: Tool[]
}

/** Warrant's own tools for a turn. Those of MCP servers come and go, and follow these. */
export function toolsFor(
  services: Services,
  runtime: ThreadRuntime,
  { web, children }: TurnConfiguration,
  { recorder, slot, setUp, knowledge }: TurnParts,
): Tool[] {
  const count = (usage: Usage): void => recorder.updateTurn({ usage: addUsage(recorder.turn.usage, usage) })
  return [
    ...builtIn,
    ...knowledge,
    ...web.tools,
    askUser,
    remember((note) => addNote(services, runtime.thread, note)),
    proposePlan({
      isOn: () => runtime.thread.planning,
      async approve(plan) {
        services.feed.updateThread(runtime.thread.id, { planning: false })
        recorder.amend(`I approve this plan:\n\n${plan}`)
        await setUp()
      },
    }),
    ...(children ? childTools(children({ slot, count })) : []),
  ]
}
