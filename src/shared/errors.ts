/** An expected failure. Its message names the cause and is shown as it is, to the user or the model. */
export class Refusal extends Error {}

/** A refusal of one value that the user typed. `field` is its name in the method's parameters. */
export class FieldRefusal extends Refusal {
  readonly field: string

  constructor(field: string, message: string) {
    super(message)
    this.field = field
  }
}

/** The command line was wrong, which exits with 2. */
export class UsageError extends Error {}

/** Runs a check that concerns one field alone. */
export function atField<Value>(field: string, check: () => Value): Value {
  try {
    return check()
  } catch (error) {
    throw error instanceof Refusal ? new FieldRefusal(field, error.message) : error
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** The code of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined
}
