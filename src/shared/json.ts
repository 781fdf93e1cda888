import * as z from 'zod'

const JsonObject = z.record(z.string(), z.unknown())

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

export function jsonObjectIn(text: string): Record<string, unknown> | undefined {
  try {
    return JsonObject.parse(JSON.parse(text))
  } catch {
    return undefined
  }
}
