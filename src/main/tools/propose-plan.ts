import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import { defineTool, type Tool } from './tool.ts'

const LONGEST_PLAN = 30_000

export interface Planning {
  isOn(): boolean
  /** Ends plan mode, and gives the model the plan as the user's own message. */
  approve(plan: string): Promise<void>
}

export const proposePlan = (planning: Planning): Tool =>
  defineTool({
    name: 'propose_plan',
    description: 'Only in plan mode: gives the user your plan, in Markdown, to edit and approve.',
    schema: z.object({ plan: z.string().trim().min(1) }),
    kind: 'decides',
    async run({ plan }, { gate }) {
      if (!planning.isOn()) throw new Refusal('this thread is not in plan mode. Go ahead, or use update_plan.')
      if (plan.length > LONGEST_PLAN) throw new Refusal(`a plan may have at most ${LONGEST_PLAN} characters.`)
      const decision = await gate.question({ kind: 'plan', plan })
      if (!decision) return { text: 'Nobody can approve it in a headless run. Give the plan as your answer.' }
      if (decision.verdict === 'deny') {
        const next = decision.message ? `They say: ${decision.message}` : 'Stop here, and wait for their next message.'
        return { text: `The user did not approve it, so plan mode goes on. ${next}` }
      }
      const approved = decision.answer ?? plan
      await planning.approve(approved)
      const edits = approved.trim() === plan ? '' : ` They edited it:\n\n${approved}`
      return { text: `Plan mode is over: the user approved the plan, so carry it out.${edits}` }
    },
  })
