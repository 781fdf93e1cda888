import type { FormField } from '../../../shared/access.ts'

/** What a control holds: a number is still the text that was typed. */
export type Entry = string | boolean | string[]

export function firstEntry({ type, initial }: FormField): Entry {
  if (type === 'boolean') return initial === true
  if (type === 'many') return Array.isArray(initial) ? initial : []
  return String(initial ?? '')
}

const isNumeric = ({ type }: FormField) => type === 'number' || type === 'integer'
const isEmpty = (entry: Entry) =>
  typeof entry !== 'boolean' && (typeof entry === 'string' ? entry.trim() : entry).length === 0

export function problemWith(field: FormField, entry: Entry): string | null {
  if (isEmpty(entry)) {
    if (!field.required) return null
    return field.type === 'one' ? 'Choose one.' : field.type === 'many' ? 'Choose at least one.' : 'Fill this in.'
  }
  if (field.type === 'integer' && !Number.isSafeInteger(Number(entry))) return 'Enter a whole number.'
  return field.type === 'number' && !Number.isFinite(Number(entry)) ? 'Enter a number.' : null
}

/** A JSON object, without the fields that were left empty. */
export function answerOf(filled: { field: FormField; entry: Entry }[]): string {
  const given = filled.filter(({ entry }) => !isEmpty(entry))
  return JSON.stringify(
    Object.fromEntries(given.map(({ field, entry }) => [field.name, isNumeric(field) ? Number(entry) : entry])),
  )
}
