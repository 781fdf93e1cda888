import { closeSync, openSync } from 'node:fs'
import Sqlite from 'better-sqlite3'
import * as z from 'zod'
import { codeOf, messageOf, Refusal } from '../../shared/errors.ts'
import { faultOf } from './faults.ts'
import { migrations } from './migrations.ts'

type Value = string | number | null

/** Lets the file give room back in steps. It takes effect in an empty file, or with a rewrite. */
const SHRINKS = 'PRAGMA auto_vacuum = INCREMENTAL'

/** A column that holds JSON. */
export const json = <Schema extends z.ZodType>(schema: Schema) =>
  z
    .string()
    .transform((text): unknown => JSON.parse(text))
    .pipe(schema)

export const flag = z.int().transform(Boolean)

/** SQLite with cached statements, whose rows are checked against a schema on the way out. */
export class Database {
  readonly file: string
  readonly #sqlite: Sqlite.Database
  readonly #statements = new Map<string, Sqlite.Statement<[Value[]]>>()
  #afterCommit: (() => void)[] | null = null

  constructor(file: string, steps: readonly string[] = migrations) {
    this.file = file
    // Made here so that the file, and with it SQLite's side files, is private whatever the folder's mode.
    try {
      closeSync(openSync(file, 'wx', 0o600))
    } catch {
      // It exists, or SQLite names the cause below.
    }
    try {
      this.#sqlite = new Sqlite(file, { timeout: 10_000 })
    } catch (error) {
      throw unusable(file, error)
    }
    try {
      this.#migrate(file, steps)
    } catch (error) {
      this.#sqlite.close()
      throw unusable(file, error)
    }
  }

  #version(): number {
    return z.int().parse(this.#sqlite.pragma('user_version', { simple: true }))
  }

  #migrate(file: string, steps: readonly string[]): void {
    const found = this.#version()
    if (found > steps.length) {
      throw new Refusal(`${file} was written by a newer Warrant (format ${found}). It is untouched: update Warrant.`)
    }
    if (found === 0) this.exec(SHRINKS)
    this.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON')
    this.exec('PRAGMA secure_delete = ON')
    if (found === steps.length) return
    if (found > 0) this.run('VACUUM INTO ?', `${file}.format-${found}.${Date.now()}.backup`)
    this.transaction(() => {
      // Read again under the lock: another process may have got here first.
      for (const step of steps.slice(this.#version())) this.#sqlite.exec(step)
      this.#sqlite.exec(`PRAGMA user_version = ${steps.length}`)
    })
    try {
      if (!this.#sqlite.pragma('auto_vacuum', { simple: true })) this.rewrite()
    } catch {
      // Without the room for it, this waits until a thread is erased.
    }
  }

  /** Makes the file anew, of nothing but its rows. It takes time in proportion to them, and holds the write lock. */
  rewrite(): void {
    this.exec(`${SHRINKS}; VACUUM`)
    this.emptyLog()
  }

  /** The write-ahead log holds earlier versions of pages. */
  emptyLog(): void {
    this.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  }

  /** For statements without values or results. */
  exec(sql: string): void {
    this.#use(() => this.#sqlite.exec(sql))
  }

  #prepared(sql: string): Sqlite.Statement<[Value[]]> {
    const statement = this.#statements.get(sql) ?? this.#sqlite.prepare<[Value[]]>(sql)
    this.#statements.set(sql, statement)
    return statement
  }

  #use<Result>(work: () => Result): Result {
    try {
      return work()
    } catch (error) {
      throw faultOf(error, this.file)
    }
  }

  /** Returns the row id of an insert. */
  run(sql: string, ...values: Value[]): number {
    return this.#use(() => Number(this.#prepared(sql).run(values).lastInsertRowid))
  }

  all<Row>(row: z.ZodType<Row>, sql: string, ...values: Value[]): Row[] {
    return this.#use(() =>
      this.#prepared(sql)
        .all(values)
        .map((found) => row.parse(found)),
    )
  }

  /** Reads rows only as they are wanted. Nothing can be written until the loop over them has ended. */
  *each<Row>(row: z.ZodType<Row>, sql: string, ...values: Value[]): Generator<Row> {
    try {
      for (const found of this.#prepared(sql).iterate(values)) yield row.parse(found)
    } catch (error) {
      throw faultOf(error, this.file)
    }
  }

  first<Row>(row: z.ZodType<Row>, sql: string, ...values: Value[]): Row | undefined {
    return this.all(row, sql, ...values)[0]
  }

  /** Takes the write lock at once, so that what `work` reads cannot go stale under another process. */
  transaction<Result>(work: () => Result): Result {
    if (this.#afterCommit) return work()
    const effects: (() => void)[] = (this.#afterCommit = [])
    let result: Result
    try {
      result = this.#sqlite.transaction(work).immediate()
    } catch (error) {
      // Of what `work` throws, only a system's error can be the store's.
      throw codeOf(error) ? faultOf(error, this.file) : error
    } finally {
      this.#afterCommit = null
    }
    for (const effect of effects) effect()
    return result
  }

  /** Runs `effect` once the present transaction has committed, and never if it fails. Outside one, runs it now. */
  afterCommit(effect: () => void): void {
    if (this.#afterCommit) this.#afterCommit.push(effect)
    else effect()
  }

  close(): void {
    this.#sqlite.close()
  }
}

function unusable(file: string, error: unknown): Refusal {
  const fault = faultOf(error, file)
  if (fault instanceof Refusal) return fault
  return new Refusal(`Cannot open ${file}: ${messageOf(error)}. It is untouched; move it away to start afresh.`)
}
