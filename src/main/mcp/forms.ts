import type { ElicitRequest, ElicitResult, PrimitiveSchemaDefinition } from '@modelcontextprotocol/client'
import { addFormats, Ajv } from '@modelcontextprotocol/client/validators/ajv'
import * as z from 'zod'
import { FormField, type Decision } from '../../shared/access.ts'
import { jsonObjectIn } from '../../shared/json.ts'
import type { Form } from './calls.ts'

const Content = z.record(z.string(), FormField.shape.initial)

function optionsOf(schema: PrimitiveSchemaDefinition): FormField['options'] {
  const choices = 'items' in schema ? schema.items : schema
  const titled = (option: { const: string; title: string }) => ({ value: option.const, label: option.title })
  if ('oneOf' in choices) return choices.oneOf.map(titled)
  if ('anyOf' in choices) return choices.anyOf.map(titled)
  const labels = 'enumNames' in schema ? schema.enumNames : undefined
  return 'enum' in choices ? choices.enum.map((value, index) => ({ value, label: labels?.[index] ?? value })) : []
}

function fieldOf(name: string, schema: PrimitiveSchemaDefinition, required: boolean): FormField {
  const { type, title = name, description = '', default: initial = null } = schema
  const options = optionsOf(schema)
  const field = { name, label: title, description, options, required, initial }
  if (type === 'string') return { ...field, type: options.length > 0 ? 'one' : 'text' }
  return { ...field, type: type === 'array' ? 'many' : type }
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
    const given = Content.safeParse(jsonObjectIn(decision.answer ?? '{}')).data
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
