import { isDeepStrictEqual } from 'node:util'
import type { JSONSchema } from 'openai/lib/jsonschema'
import { toStrictJsonSchema } from 'openai/lib/transform'
import * as z from 'zod'
import { attempt } from '../system/attempt.ts'

const Schema = z.custom<JSONSchema>()

const isStrict = (schema: Record<string, unknown>): boolean =>
  attempt(() => isDeepStrictEqual(toStrictJsonSchema(Schema.parse(schema)), schema)) ?? false

/** For both of OpenAI's APIs. Strict mode guarantees the shape, but refuses a schema with optional or open parts. */
export const answerFormat = (schema: Record<string, unknown>) => ({ name: 'answer', schema, strict: isStrict(schema) })
