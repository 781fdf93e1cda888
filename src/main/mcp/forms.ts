import type { ElicitRequest, ElicitResult } from '@modelcontextprotocol/client'
import { addFormats, Ajv } from '@modelcontextprotocol/client/validators/ajv'
import * as z from 'zod'
import { FormField, type Decision } from '../../shared/access.ts'
import type { Form } from './calls.ts'

const Titled = z.array(z.object({ const: z.string(), title: z.string().optional() }))
const Choices = z.object({
  enum: z.array(z.string()).optional(),
  enumNames: z.array(z.string()).optional(),
  oneOf: Titled.optional(),
  anyOf: Titled.optional(),
})
const Property = Choices.extend({
  type: z.enum(['string', 'number', 'integer', 'boolean', 'array']),
  title: z.string().optional(),
  description: z.string().optional(),
  default: FormField.shape.initial.optional(),
  items: Choices.optional(),
})
const Content = z.record(z.string(), FormField.shape.initial)

function fieldOf(name: string, schema: unknown, required: boolean): FormField {
  const { type, title, description = '', default: initial = null, items, ...own } = Property.parse(schema)
  const choices = items ?? own
  const options =
    (choices.oneOf ?? choices.anyOf)?.map((option) => ({ value: option.const, label: option.title ?? option.const })) ??
    (choices.enum ?? []).map((value, index) => ({ value, label: choices.enumNames?.[index] ?? value }))
  const kind = type === 'array' ? 'many' : type !== 'string' ? type : options.length > 0 ? 'one' : 'text'
  return { name, label: title ?? name, description, type: kind, options, required, initial }
}

function contentOf(answer: string): z.infer<typeof Content> | null {
  try {
    return Content.parse(JSON.parse(answer))
  } catch {
    return null
  }
}

/** Puts a server's question to the user, and again for as long as the answer does not fit the server's schema. */
export async function elicit(
  server: string,
  params: ElicitRequest['params'],
  ask: (form: Form) => Promise<Decision | null>,
): Promise<ElicitResult> {
  const form: Form = { kind: 'form', server, message: params.message, fields: [], url: null }
  const refusal = (decision: Decision | null): ElicitResult => ({ action: decision ? 'decline' : 'cancel' })
  if (params.mode === 'url') {
    if (!/^https?:\/\//i.test(params.url)) return { action: 'decline' }
    const decision = await ask({ ...form, url: params.url })
    return decision?.verdict === 'allow' ? { action: 'accept' } : refusal(decision)
  }

  const { properties, required = [] } = params.requestedSchema
  const schemas = new Map(Object.entries(properties))
  form.fields = [...schemas].map(([name, schema]) => fieldOf(name, schema, required.includes(name)))
  const ajv = new Ajv({ strict: false })
  addFormats(ajv)
  for (let asked = form; ;) {
    const decision = await ask(asked)
    if (decision?.verdict !== 'allow') return refusal(decision)
    const given = contentOf(decision.answer ?? '{}')
    const problems = given ? [] : ['The answer must be a JSON object.']
    const content: NonNullable<ElicitResult['content']> = {}
    for (const { name, label, required } of form.fields) {
      const value = given?.[name] ?? ''
      if (value === '' || (Array.isArray(value) && value.length === 0 && !required)) {
        if (required) problems.push(`${label} is required.`)
        continue
      }
      if (!ajv.validate(schemas.get(name) ?? {}, value)) problems.push(`${label} ${ajv.errors?.at(-1)?.message}.`)
      content[name] = value
    }
    if (problems.length === 0) return { action: 'accept', content }
    asked = {
      ...form,
      message: `${form.message}\n\n${problems.join('\n')}`,
      fields: form.fields.map((field) => ({ ...field, initial: content[field.name] ?? null })),
    }
  }
}
