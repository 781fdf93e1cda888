import * as z from 'zod'
import { ChildRole } from '../../shared/threads.ts'
import { defineTool, type Tool, type ToolContext, type ToolResult } from './tool.ts'

const Order = z.object({
  task: z.string().trim().min(1).describe('All that it needs to know.'),
  role: ChildRole.default('explorer'),
})
export type Order = z.infer<typeof Order>

const Merge = z.object({
  agent: z.number(),
  resolve: z.boolean().optional().describe('Have it resolve conflicts first.'),
})
export type Merge = z.infer<typeof Merge>

/** A turn's means of having other threads work for it. */
export interface Children {
  spawn(order: Order, context: ToolContext): Promise<ToolResult>
  merge(merge: Merge, context: ToolContext): Promise<ToolResult>
}

export const childTools = (children: Children): Tool[] => [
  defineTool({
    name: 'spawn_agent',
    description:
      'Hands a task to a child agent with a fresh context, and returns its answer and receipt. Calls issued together ' +
      'run side by side. An explorer only reads. A writer edits its own copy of your present files.',
    schema: Order,
    run: (order, context) => children.spawn(order, context),
  }),
  defineTool({
    name: 'merge_agent',
    description: "Merges a writer's changes into your files, wholly or not at all.",
    schema: Merge,
    kind: 'decides',
    run: (merge, context) => children.merge(merge, context),
  }),
]
