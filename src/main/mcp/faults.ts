import { Refusal } from '../../shared/errors.ts'

/** The server turned a request away until the user signs in. */
export class NeedsSignIn extends Refusal {
  constructor(lastFailure?: string) {
    super(`${lastFailure ? `The sign-in failed: ${lastFailure}. ` : ''}It needs you to sign in, in Settings.`)
  }
}

/** The request was sent and no answer came, so it may or may not have had its effect. */
export class Unanswered extends Error {}
