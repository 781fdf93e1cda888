import { closeSync, openSync } from 'node:fs'
import Sqlite from 'better-sqlite3'
import * as z from 'zod'
import { codeOf, messageOf, Refusal } from '../../shared/errors.ts'
import { migrations } from './migrations.ts'

export type Cell = string | number | null

/** Lets the file give room back in steps. It takes effect in an empty file, or with a rewrite. */
const SHRINKS = 'PRAGMA auto_vacuum = INCREMENTAL'

/** The database cannot be used as it is. Nothing that was committed has been changed. */
export class StoreFault extends Refusal {}

/** For a write that will be tried again anyway. */
export function unlessStoreFails(write: () => void): void {
  try {
    write()
  } catch (error) {
    if (!(error instanceof StoreFault)) throw error
  }
}

/** Words the faults that the user can do something about. Any other error is a bug, and stays as it is. */
function faultOf(error: unknown, file: string): unknown {
  const code = codeOf(error) ?? ''
  if (/^(SQLITE_FULL|SQLITE_IOERR_SHMSIZE|ENOSPC|EDQUOT)/.test(code)) {
    return new StoreFault(
      `The disk that holds ${file} is full. What was saved is safe: free some space, then try again.`,
    )
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code) || error instanceof z.ZodError || error instanceof SyntaxError) {
    return new StoreFault(
      `${file} is damaged (${code ? messageOf(error) : 'a row cannot be read'}). Warrant has not tried to mend it. Quit, keep a copy, ` +
        "and restore it from a backup or with sqlite3's .recover; or move it away to start afresh.",
    )
  }
  return /^SQLITE_(IOERR|CANTOPEN|READONLY|PERM|BUSY)/.test(code)
    ? new StoreFault(`Cannot use ${file}: ${messageOf(error)}. What was saved is safe.`)
    : error
}

/** SQLite with cached statements, whose rows are checked against a schema on the way out. */
export class Database {
  readonly file: string
  readonly #sqlite: Sqlite.Database
  readonly #statements = new Map<string, Sqlite.Statement<[Cell[]]>>()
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

  #prepared(sql: string): Sqlite.Statement<[Cell[]]> {
    const statement = this.#statements.get(sql) ?? this.#use(() => this.#sqlite.prepare<[Cell[]]>(sql))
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
  run(sql: string, ...values: Cell[]): number {
    return this.#use(() => Number(this.#prepared(sql).run(values).lastInsertRowid))
  }

  all<Row>(row: z.ZodType<Row>, sql: string, ...values: Cell[]): Row[] {
    const statement = this.#prepared(sql)
    return this.#use(() => statement.all(values).map((found) => row.parse(found)))
  }

  /** For a statement with one column. */
  column<Schema extends z.ZodType>(cell: Schema, sql: string, ...values: Cell[]): z.infer<Schema>[] {
    const statement = this.#prepared(sql).pluck()
    return this.#use(() => statement.all(values).map((found) => cell.parse(found)))
  }

  has(sql: string, ...values: Cell[]): boolean {
    return this.column(z.unknown(), sql, ...values).length > 0
  }

  /** Reads rows only as they are wanted. Nothing can be written until the loop over them has ended. */
  *each<Row>(row: z.ZodType<Row>, sql: string, ...values: Cell[]): Generator<Row> {
    try {
      for (const found of this.#prepared(sql).iterate(values)) yield row.parse(found)
    } catch (error) {
      throw faultOf(error, this.file)
    }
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
