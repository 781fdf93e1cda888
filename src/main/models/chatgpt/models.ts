import * as z from 'zod'
import { Effort } from '../../../shared/models.ts'
import type { Plan } from './plan.ts'
import type { PlanModel } from './record.ts'

const Level = z.union([z.string(), z.object({ effort: z.string() }).transform(({ effort }) => effort)])
const Listed = z.object({
  slug: z.string(),
  display_name: z.string().trim().min(1).max(256).optional().catch(undefined),
  visibility: z.literal('list'),
  context_window: z.int().positive().optional().catch(undefined),
  input_modalities: z.array(z.string()).optional().catch(undefined),
  supported_reasoning_levels: z.array(Level).optional().catch(undefined),
})
const List = z.object({ models: z.array(Listed.nullable().catch(null)) })

/** Reads the plan's list of models, and keeps it, so that a turn need not ask. */
export async function keepModels({ record, events }: Plan, answer: unknown): Promise<string[]> {
  const listed = List.safeParse(answer).data?.models.filter((model) => model !== null) ?? []
  const models = listed.map(({ slug, supported_reasoning_levels: levels, ...model }): PlanModel => {
    // The list also names an effort that the API refuses.
    const efforts = levels && Effort.options.filter((effort) => levels.includes(effort))
    const seesImages = model.input_modalities?.includes('image') ?? true
    return { name: slug, title: model.display_name, window: model.context_window, efforts, seesImages }
  })
  await record.change(() => ({ models }))
  events.emit('changed')
  return models.map(({ name }) => name)
}
