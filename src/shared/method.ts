import * as z from 'zod'

export const method = <Shape extends z.ZodRawShape, Result extends z.ZodType>(params: Shape, result: Result) => ({
  params: z.strictObject(params),
  result,
})

export const nothing = z.void()
export const path = z.string().min(1).max(4096)
