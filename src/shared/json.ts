import * as z from 'zod'

const JsonObject = z.record(z.string(), z.unknown())

export function jsonObjectIn(text: string): Record<string, unknown> | undefined {
  try {
    return JsonObject.parse(JSON.parse(text))
  } catch {
    return undefined
  }
}
