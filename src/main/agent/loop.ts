import { ModelError } from '../models/model.ts'
import { COMPLETED, type Agent, type Ending } from './agent.ts'
import { compact } from './compaction.ts'
import { RepeatGuard } from './repeat-guard.ts'
import { Retries } from './retries.ts'
import { step } from './step.ts'
import { UNFINISHED } from './unfinished.ts'

const REPAIR_ROUNDS = 3

/** Null when another request is worth making. A plan's usage limit passes, so it only pauses the turn. */
function endingAfter(failure: unknown, retries: Retries): Promise<Ending | null> {
  return retries.absorb(failure).then(
    () => null,
    (error: unknown) => {
      if (!(error instanceof ModelError && error.remedy)) throw error
      const { message, remedy } = error
      return { status: remedy.at === 'usage' ? 'paused' : 'failed', error: message, remedy }
    },
  )
}

/** Asks the model and runs its calls until it answers without one. Throws when it fails for good, or is stopped. */
export async function runLoop(agent: Agent): Promise<Ending> {
  const { transcript, context, maxSteps } = agent
  const retries = new Retries(agent)
  const guard = new RepeatGuard()
  const tell = (level: 'info' | 'warning', text: string): void =>
    transcript.show({ type: 'notice', level, text }).finish('completed')
  let rounds = 0
  /** Responses in a row that made no call, and did not end the turn either. */
  let idle = 0

  for (let steps = 0; steps < maxSteps;) {
    const { overspent } = transcript
    if (overspent) return { status: 'paused', error: overspent }
    transcript.catchUp(agent.situation())

    const { answered, spoke, ending: said, failure } = await step(agent, retries)
    const { cutShort, refusal, unfinished } = said
    context.signal.throwIfAborted()
    if (!failure || answered.length > 0) {
      steps++
      retries.progressed()
    }

    const verdict = guard.observe(answered)
    if (verdict && 'stop' in verdict) return { status: 'paused', error: verdict.stop }
    if (verdict) transcript.notice(verdict.notice)

    if (refusal !== undefined) return { status: 'failed', error: `The model refused. ${refusal}`.trim() }
    if (!failure) idle = unfinished && answered.length === 0 ? idle + 1 : 0

    if (failure) {
      const ending = await endingAfter(failure.error, retries)
      if (ending) return ending
      if (spoke) transcript.notice('Your last response broke off. Go on from there.')
    } else if (unfinished) {
      const { most, ending, forUser, forModel } = UNFINISHED[unfinished]
      if (idle > most) return ending
      if (forUser) tell('warning', forUser)
      if (forModel) transcript.notice(forModel)
    } else if (answered.length === 0 && !transcript.steered) {
      if (cutShort) return { status: 'failed', error: `The model's answer was cut short (${cutShort}).` }
      if (!spoke) tell('info', 'The model ended the turn without an answer.')
      const checkFailure = await agent.verify()
      if (!checkFailure) return COMPLETED
      if (!checkFailure.forModel || rounds++ === REPAIR_ROUNDS)
        return { status: 'failed', error: `The turn could not be verified. ${checkFailure.summary}` }
      tell('warning', `The model was sent back. ${checkFailure.summary}`)
      transcript.notice(
        `${checkFailure.forModel}\nThe user requires it to pass. Fix the cause, without weakening the check.`,
      )
    }
  }
  return { status: 'paused', error: `The turn paused at its limit of ${maxSteps} steps.` }
}

/** A turn that only compacts the history. */
export async function runCompaction(agent: Agent): Promise<Ending> {
  const retries = new Retries(agent)
  for (;;) {
    try {
      await compact(agent, await retries.budget())
      return COMPLETED
    } catch (error) {
      const ending = await endingAfter(error, retries)
      if (ending) return ending
    }
  }
}
