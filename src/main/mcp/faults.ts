import { Refusal } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'

/** Room for the largest image, in base64. */
export const MAX_MESSAGE = 2 * limits.image
export const TOO_LARGE = `It sent a message of more than ${formatSize(MAX_MESSAGE)}.`

/** The server turned a request away until the user signs in. */
export class NeedsSignIn extends Refusal {
  /** A sign-in was tried. */
  readonly failed: boolean

  constructor(lastFailure?: string) {
    super(`${lastFailure ? `The sign-in failed: ${lastFailure}. ` : ''}It needs you to sign in, in Settings.`)
    this.failed = lastFailure !== undefined
  }
}

/** The request was sent and no answer came, so it may or may not have had its effect. */
export class Unanswered extends Error {}
