import * as z from 'zod'

export const method = <Shape extends z.ZodRawShape, Result extends z.ZodType>(params: Shape, result: Result) => ({
  params: z.strictObject(params),
  result,
})

export const nothing = z.void()
export const path = z.string().min(1).max(4096)

/** A page of a command's whole output. `next` is null at the end; `cleared` means that only its end is left. */
export const OutputPage = z.object({ text: z.string(), next: z.int().nullable(), cleared: z.boolean() })
