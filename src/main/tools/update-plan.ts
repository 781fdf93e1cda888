import * as z from 'zod'
import { PlanStep } from '../../shared/items.ts'
import { defineTool, completed } from './tool.ts'

export const updatePlan = defineTool({
  name: 'update_plan',
  description:
    'Shows the user your plan as a checklist. Send the whole plan each time, with at most one step in progress.',
  schema: z.object({ plan: z.array(PlanStep).max(100), explanation: z.string().optional() }),
  run: async ({ plan, explanation = null }) =>
    completed('Plan updated.', { type: 'todo_list', steps: plan, explanation }),
})
