import { Ajv, type ErrorObject } from 'ajv'
import { Ajv2019 } from 'ajv/dist/2019.js'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { findNodeAtLocation, type Node } from 'jsonc-parser'
import * as z from 'zod'
import { messageOf, UsageError } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { readJson } from '../config/json.ts'
import { textOf } from '../system/text.ts'
import { readNamed } from './exec-input.ts'

const NAMED_MISFITS = 5
const DRAFTS = [
  [/draft-0[67]\b/, Ajv],
  [/2019-09/, Ajv2019],
  [/2020-12|^$/, Ajv2020],
] as const

const SchemaObject = z.looseObject({ $schema: z.string().optional() })

interface OutputSchema {
  schema: Record<string, unknown>
  /** Why an answer does not fit, or null if it does. */
  misfit: (answer: string) => string | null
}

function describe({ instancePath, message, params }: ErrorObject, whole: string): string {
  const named: unknown = params['additionalProperty'] ?? params['allowedValues']
  return `${instancePath || whole} ${message}${named === undefined ? '' : `: ${JSON.stringify(named)}`}`
}

function nodeAt(root: Node, pointer: string): Node {
  const keys = pointer.split('/').slice(1)
  return keys.reduce((node, key) => {
    const step = node.type === 'array' ? Number(key) : key.replaceAll('~1', '/').replaceAll('~0', '~')
    return findNodeAtLocation(node, [step]) ?? node
  }, root)
}

function compile(file: string, text: string): OutputSchema {
  const { root, value, at } = readJson(file, text)
  const parsed = SchemaObject.safeParse(value).data
  if (!root || !parsed)
    throw new Error(`${at(root?.offset ?? 0)}: a JSON Schema is an object, such as {"type": "object"}`)
  const { $schema: draft = '', ...schema } = parsed
  const faultAt = (pointer: string, cause: string) => new Error(`${at(nodeAt(root, pointer).offset)}: ${cause}`)

  const [, Validator] = DRAFTS.find(([pattern]) => pattern.test(draft)) ?? []
  if (!Validator) throw faultAt('/$schema', 'only drafts 6, 7, 2019-09 and 2020-12 of JSON Schema are known')
  // The standard ignores unknown keywords, and takes a format for a remark.
  const ajv = new Validator({ strict: false, validateFormats: false, allErrors: true })
  const [fault] = ajv.validateSchema(schema) === true ? [] : (ajv.errors ?? [])
  if (fault) throw faultAt(fault.instancePath, describe(fault, 'the schema'))
  let fits: ReturnType<typeof ajv.compile>
  try {
    fits = ajv.compile(schema)
  } catch (error) {
    throw new Error(`${file}: ${messageOf(error)}`)
  }

  return {
    schema,
    misfit(answer) {
      try {
        if (fits(JSON.parse(answer))) return null
      } catch {
        return 'it is not JSON'
      }
      return (fits.errors ?? [])
        .slice(0, NAMED_MISFITS)
        .map((error) => describe(error, 'it'))
        .join('; ')
    },
  }
}

export async function readOutputSchema(file: string): Promise<OutputSchema> {
  const text = textOf(await readNamed(file, limits.message))
  try {
    return compile(file, text)
  } catch (error) {
    throw new UsageError(messageOf(error))
  }
}
