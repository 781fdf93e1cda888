import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import type { Cell, Database } from './database.ts'

type Cells = Record<string, Cell>

/** Text and numbers are kept as they are, a boolean as 0 or 1, and all else as JSON. */
function formOf(schema: z.core.$ZodType): 'plain' | 'flag' | 'json' {
  if (schema instanceof z.ZodNullable) return formOf(schema.unwrap())
  if (schema instanceof z.ZodBoolean) return 'flag'
  return [z.ZodString, z.ZodEnum, z.ZodNumber].some((kind) => schema instanceof kind) ? 'plain' : 'json'
}

const snakeCase = (field: string): string => field.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)

/**
 * Reads and writes the rows of a table as values of a schema. A field's column has its name in snake case, unless
 * `columns` gives another. Each `where` is SQL, which may go on with an order and a limit.
 */
export function table<Schema extends z.ZodObject>(
  db: Database,
  name: string,
  schema: Schema,
  columns: Record<string, string> = {},
) {
  type Row = z.infer<Schema>
  const fields = Object.entries(schema.shape).map(([field, type]) => ({
    field,
    column: columns[field] ?? snakeCase(field),
    form: formOf(type),
  }))
  const select = `SELECT ${fields.map(({ field, column }) => `${column} AS "${field}"`).join()} FROM ${name}`

  const decoded = z.preprocess((row: Record<string, unknown>) => {
    for (const { field, form } of fields) {
      if (form === 'flag') row[field] = Boolean(row[field])
      if (form === 'json') row[field] = JSON.parse(String(row[field]))
    }
    return row
  }, schema)

  /** Of the fields that are given. */
  function cellsOf(row: Record<string, unknown>): Cells {
    const cells: Cells = {}
    for (const { field, column, form } of fields) {
      const value = row[field]
      if (value === undefined) continue
      if (form === 'json') cells[column] = JSON.stringify(value)
      else cells[column] = value === null || typeof value === 'string' ? value : Number(value)
    }
    return cells
  }

  function insert(cells: Cells, conflict = ''): number {
    const names = Object.keys(cells)
    const sql = `INSERT INTO ${name} (${names.join()}) VALUES (${names.map(() => '?').join()}) ${conflict}`
    return db.run(sql, ...Object.values(cells))
  }

  const all = (where: string, ...values: Cell[]): Row[] => db.all(decoded, `${select} WHERE ${where}`, ...values)

  return {
    all,
    first: (where: string, ...values: Cell[]): Row | undefined => all(`${where} LIMIT 1`, ...values)[0],
    remove: (where: string, ...values: Cell[]): void => void db.run(`DELETE FROM ${name} WHERE ${where}`, ...values),

    /** Returns the row id. `more` are the columns that the schema lacks. */
    add: (row: Partial<Row>, more: Cells = {}): number => insert({ ...cellsOf(row), ...more }),

    /** Adds the row, or overwrites the one with its key, which keeps its place in the order. */
    put(row: Row, more: Cells = {}): void {
      const cells = { ...cellsOf(row), ...more }
      const overwrite = Object.keys(cells).map((column) => `${column} = excluded.${column}`)
      insert(cells, `ON CONFLICT DO UPDATE SET ${overwrite.join()}`)
    },

    update(changes: Partial<Row>, where: string, ...values: Cell[]): void {
      const cells = cellsOf(changes)
      const set = Object.keys(cells).map((column) => `${column} = ?`)
      if (set.length > 0) db.run(`UPDATE ${name} SET ${set.join()} WHERE ${where}`, ...Object.values(cells), ...values)
    },
  }
}

/** For a row that a caller names, and that may be gone. */
export function found<Row>(row: Row | undefined, refusal: string): Row {
  if (row === undefined) throw new Refusal(refusal)
  return row
}
